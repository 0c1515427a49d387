// docs/reliability.md says what this does and checks.
import { randomBytes } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import build from '../support/build.js';
import clean from '../support/clean.js';
import { BREAKS, withBreak } from './breaks.js';

const SECONDS = 30;
const SELF_TEST_SECONDS = 3;

const wholeNumber = (least: number, most: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
};

const options = new Command('npm run chaos --')
  .description("Drives replicas through faults, then checks the clients' history against the ledger.")
  .option('--seed <text>', 'fixes the choices of faults and requests', randomBytes(4).toString('hex'))
  .option('--seconds <number>', `how long to inflict faults (default: ${SECONDS})`, wholeNumber(1, 1800))
  .option('--replicas <number>', 'how many (default: 3, and 2 in a self-test)', wholeNumber(2, 5))
  .addOption(new Option('--break <names...>', 'break a promise in a copy of the build').choices(Object.keys(BREAKS)))
  .option('--self-test', 'succeed only if each break, or each that is named, is caught by its own check')
  .parse()
  .opts();

const interruption = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());

console.log(`Seed ${options.seed}`);
await build();
try {
  // Loaded only now, as the test helpers take the build's place when they load.
  const { run } = await import('./run.js');
  const { seed, selfTest, seconds = selfTest ? SELF_TEST_SECONDS : SECONDS, replicas = selfTest ? 2 : 3 } = options;
  const trial = (more = {}) => run({ seed, seconds, replicas, ...more }, interruption.signal);
  const names: string[] = options.break ?? (selfTest ? Object.keys(BREAKS) : []);

  const failures = names.length ? [] : await trial();
  for (const name of names) {
    console.log(`With the break ${name}:`);
    const broken = (more = {}) => withBreak(process.env.TEST_BUILD, BREAKS[name], () => trial(more));
    const { caughtBy: only, faults = [] } = BREAKS[name];
    const isCaught = async (more = {}) => (await broken({ only, faults, ...more })).length > 0;
    if (!selfTest) failures.push(...(await broken()));
    // On a busy machine, a short run may not meet the race that shows a break.
    else if (!(await isCaught()) && !(await isCaught({ seconds: 5 * seconds })))
      failures.push(`${name} was not caught`);
  }
  const success = selfTest ? 'Each break was caught.' : 'All promises held.';
  console.log(failures.length ? `Failed with --seed ${seed}: ${failures.join(', ')}.` : success);
  process.exitCode = failures.length ? 1 : 0;
} finally {
  clean();
}
