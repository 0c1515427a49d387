/** `MODEL_SEED` is the first seed, and `MODEL_RUNS` says how many follow from it. A seed always gives the same run. */
import { log } from '../../src/platform/log.js';
import { Cluster } from './cluster.js';

const FIRST_SEED = Number(process.env.MODEL_SEED ?? 1);
const USUAL_RUNS = 80;
const RUNS = Number(process.env.MODEL_RUNS ?? USUAL_RUNS);

/** A run that met none of one of these would show nothing about it. */
const MUST_HAPPEN = [
  ...['read', 'commit'].flatMap((step) => ['valid', 'head_moved', 'key_exists'].map((check) => `${step}: ${check}`)),
  ...['locked commit: valid', 'locked commit: key_exists', 'waited for the lock'],
  ...['returned', 'threw', 'postponed', 'flush', 'trial commit', 'read from cold'],
  ...['totals left behind', 'flushed by another', 'backlog taken over', 'cache caught up'],
  ...['value refused', 'total set aside', 'total reclaimed', 'rows swept', 'skew refused'],
  ...['crash', 'crash with the lock', 'connection lost', 'commit rolled back', 'reply lost'],
  ...['superseded by a migration', 'superseded by a record'],
  ...['agent', 'agreement', 'token', 'policy', 'duty', 'outcome', 'payment', 'revocation', 'allowed'],
  // Denials for a revoked token, a duty, a rate and a credit limit.
  ...['UIM-AUT-001', 'UIM-POL-002', 'UIM-AUZ-004', 'UIM-AUZ-007'],
];

log.level = 'silent';

async function run(seed: number, coverage = new Map<string, number>()): Promise<Cluster> {
  const cluster = new Cluster(String(seed), coverage);
  await cluster.run().catch((cause) => {
    throw new Error(`MODEL_SEED=${seed} MODEL_RUNS=1 fails: ${cause.message ?? cause.constructor.name}`, { cause });
  });
  return cluster;
}

test(
  'writers that race and fail do what one serial ledger would',
  async () => {
    const coverage = new Map<string, number>();
    for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) await run(seed, coverage);
    if (RUNS >= USUAL_RUNS) expect(MUST_HAPPEN.filter((event) => !coverage.has(event))).toEqual([]);
  },
  Math.max(RUNS, USUAL_RUNS) * 3000,
);

test('a seed always gives the same ledger', async () => {
  const [first, second] = [await run(FIRST_SEED), await run(FIRST_SEED)];
  expect(second.database.contents.log).toEqual(first.database.contents.log);
});
