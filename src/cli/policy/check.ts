import { counted } from '../../core/odrl/describe/words.js';
import { readIntents } from '../../core/rehearsal/read.js';
import { review } from '../../core/rehearsal/review.js';
import { accepted, BadFile, inFile, readParents, readPolicyFile, readText, type FileFinding } from './files.js';
import { findingLines, print } from './print.js';

export interface CheckOptions {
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

export async function check(file: string, options: CheckOptions): Promise<void> {
  const { faults, warnings, summary } = await checkFile(file, options);
  const ok = !faults.length;
  if (!ok) process.exitCode = 1;
  if (options.json) return console.log(JSON.stringify({ ok, faults, warnings, summary }));

  const unchecked = ok && options.intents === undefined ? ' Targets were not checked; --intents does that.' : '';
  const paragraphs = [
    [...findingLines('fault', faults), ...findingLines('warning', warnings)],
    summary,
    [`${counted(faults.length, 'fault')}, ${counted(warnings.length, 'warning')}.${unchecked}`],
  ];
  print(paragraphs.flatMap((lines) => (lines.length ? ['', ...lines] : [])).slice(1));
}

async function checkFile(file: string, { intents, issuer, parent }: CheckOptions): Promise<Checked> {
  try {
    const catalog = intents === undefined ? undefined : accepted(intents, readIntents(await readText(intents)));
    const reading = await readPolicyFile(file, await readParents(parent));
    const { faults, warnings, summary } = review(reading, catalog, issuer?.replace(/\/$/, ''));
    return { faults: inFile(file, faults), warnings: inFile(file, warnings), summary };
  } catch (error) {
    if (error instanceof BadFile) return { faults: error.faults, warnings: [], summary: [] };
    throw error;
  }
}
