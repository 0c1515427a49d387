import { counted } from '../../lib/odrl/describe/words.js';
import { readCases } from '../../domain/simulation/read.js';
import { runCases } from '../../domain/simulation/run-cases.js';
import { review } from '../../domain/simulation/review.js';
import { BadFile, inFile, readText, type FileFinding } from '../files.js';
import { findingLines, show } from '../print.js';
import { accepted, readParents, readPolicyFile } from './files.js';

export interface TestOptions {
  parent?: string[];
  json?: boolean;
}

interface Tested {
  file: string;
  /** What kept the cases from running. */
  faults: FileFinding[];
  cases: { name: string; passed: boolean; failure?: FileFinding }[];
}

const CASES = '.cases.json';

export async function test(files: string[], options: TestOptions): Promise<void> {
  const policyFiles = [...new Set(files)].filter((file) => !file.endsWith(CASES));
  const policies: Tested[] = [];
  for (const file of policyFiles) policies.push(await testFile(file, options));
  if (!policyFiles.length) policies.push(...files.map(notAPolicy));

  const cases = policies.flatMap((policy) => policy.cases);
  const passed = cases.filter((one) => one.passed).length;
  const failed = cases.length - passed;
  const faults = policies.flatMap((policy) => policy.faults).length;
  const ok = !failed && !faults;
  if (!ok) process.exitCode = 1;
  const notRun = faults ? ` ${counted(faults, 'fault')} kept other cases from running.` : '';
  show(options, { ok, passed, failed, policies }, [
    ...policies.flatMap(linesOf),
    '',
    `${counted(passed, 'case')} passed, ${failed} failed.${notRun}`,
  ]);
}

async function testFile(file: string, { parent }: TestOptions): Promise<Tested> {
  const casesFile = file.replace(/\.json(ld)?$/i, '') + CASES;
  try {
    const reading = await readPolicyFile(file, await readParents(parent));
    if (reading.faults.length) throw new BadFile(inFile(file, reading.faults));
    const read = readCases(
      await readText(casesFile, 'A policy needs cases. `policy test --help` shows how to write them.'),
    );
    const cases = accepted(casesFile, read);
    const { faults } = await review(reading, cases.intents, cases.issuer);
    if (faults.length) throw new BadFile(inFile(file, faults));
    const results = (await runCases(reading, cases)).map(({ name, failure }) => ({
      name,
      passed: !failure,
      failure: failure && { file: casesFile, ...read.place(failure) },
    }));
    return { file, faults: [], cases: results };
  } catch (error) {
    if (error instanceof BadFile) return { file, faults: error.faults, cases: [] };
    throw error;
  }
}

function notAPolicy(file: string): Tested {
  const hint = `Name its policy, ${file.slice(0, -CASES.length)}.json.`;
  return { file, faults: [{ file, pointer: '', message: 'This file holds cases.', hint }], cases: [] };
}

const linesOf = ({ file, faults, cases }: Tested): string[] => [
  ...(cases.length ? [file] : findingLines('fault', faults)),
  ...cases.flatMap(({ name, failure }) =>
    failure
      ? [`  FAIL  ${name}`, ...findingLines('failed', [failure]).map((line) => `        ${line}`)]
      : [`  ok    ${name}`],
  ),
];
