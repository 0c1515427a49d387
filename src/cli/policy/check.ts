import { counted } from '../../lib/odrl/describe/words.js';
import { readIntents } from '../../domain/simulation/read.js';
import { review } from '../../domain/simulation/review.js';
import { BadFile, inFile, readText, type FileFinding } from '../files.js';
import { findingLines, paragraphs, show } from '../print.js';
import { accepted, readParents, readPolicyFile } from './files.js';

interface CheckOptions {
  intents?: string;
  issuer?: string;
  parent?: string[];
  json?: boolean;
}

interface Checked {
  faults: FileFinding[];
  warnings: FileFinding[];
  summary: string[];
}

export async function checkPolicy(file: string, options: CheckOptions): Promise<void> {
  const checked = await checkFile(file, options);
  const ok = !checked.faults.length;
  if (!ok) process.exitCode = 1;
  show(options, { ok, ...checked }, linesOf(checked, ok && options.intents === undefined));
}

function linesOf({ faults, warnings, summary }: Checked, lacksIntents: boolean): string[] {
  const note = lacksIntents ? ' Targets were not checked; --intents does that.' : '';
  return paragraphs([...findingLines('fault', faults), ...findingLines('warning', warnings)], summary, [
    `${counted(faults.length, 'fault')}, ${counted(warnings.length, 'warning')}.${note}`,
  ]);
}

async function checkFile(file: string, { intents, issuer, parent }: CheckOptions): Promise<Checked> {
  try {
    const catalog = intents === undefined ? undefined : accepted(intents, readIntents(await readText(intents)));
    const reading = await readPolicyFile(file, await readParents(parent));
    const { faults, warnings, summary } = await review(reading, catalog, issuer?.replace(/\/$/, ''));
    return { faults: inFile(file, faults), warnings: inFile(file, warnings), summary };
  } catch (error) {
    if (error instanceof BadFile) return { faults: error.faults, warnings: [], summary: [] };
    throw error;
  }
}
