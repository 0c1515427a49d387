// Usage: npm run bench [-- SUITE...]. docs/performance.md says what each suite measures, and what it needs.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';

const NEEDS: Record<string, string[]> = {
  authorize: ['wrk', 'opa'],
  batch: ['wrk', 'opa'],
  issue: ['wrk'],
  asking: ['wrk'],
  gateways: ['wrk'],
  library: ['wrk'],
  evaluate: ['opa'],
  embedded: ['wrk'],
  scale: ['wrk'],
  ledger: ['wrk'],
  features: ['wrk'],
  commands: [],
  backup: [],
  replicas: ['wrk'],
  neighbours: [],
  soak: [],
};

const suites = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(NEEDS);
const unknown = suites.find((suite) => !Object.hasOwn(NEEDS, suite));
const missing = suites.flatMap((suite) => NEEDS[suite] ?? []).find((program) => spawnSync(program, ['--help']).error);
if (unknown ?? missing) {
  console.error(
    unknown
      ? `There is no suite "${unknown}". Choose from ${Object.keys(NEEDS).join(', ')}.`
      : `Put ${missing} on the PATH.`,
  );
  process.exit(2);
}

const peers = join(import.meta.dirname, 'peers');
if (!existsSync(join(peers, 'node_modules')))
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: peers, stdio: 'inherit' });

console.log(`${cpus().length} x ${cpus()[0].model}, Node ${process.version}`);
for (const suite of suites) {
  console.log(`\n${suite}`);
  await (await import(`./suites/${suite}.js`)).default();
}
