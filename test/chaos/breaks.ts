/** Ways to break a promise, to show that the checks can fail. They edit a temporary build, never the product. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Fault } from './cluster.js';
import type { CheckName } from './run.js';

export interface Break {
  caughtBy: CheckName;
  /** The faults that it takes to show. Racing replicas are enough for most. */
  faults?: Fault[];
  file: string;
  find: RegExp;
  put: string;
}

export const BREAKS: Record<string, Break> = {
  'answer-before-commit': {
    caughtBy: 'acknowledged',
    faults: ['crash'],
    file: 'src/ledger/writer.js',
    find: /const sealed = /,
    put: 'for (const job of jobs) if (!job.failed) job.resolve(job.outcome); await new Promise((done) => setTimeout(done, 20)); $&',
  },
  'skip-head-check': {
    caughtBy: 'answers',
    file: 'src/ledger/commit-statement.js',
    find: /WHERE size = \$2 AND frontier = \$3/,
    put: 'WHERE $$2::bigint >= 0 AND $$3::bytea IS NOT NULL',
  },
  'keep-revoked': {
    caughtBy: 'revocations',
    file: 'src/ledger/writer.js',
    find: /head\.version !== before\.version/,
    put: 'false',
  },
  'keep-counters': {
    caughtBy: 'limits',
    file: 'src/ledger/writer.js',
    find: /state\.usageTables/,
    put: '$&.filter((table) => table !== state.counters)',
  },
  'skip-takeover': {
    caughtBy: 'money',
    faults: ['crash'],
    file: 'src/ledger/backlog.js',
    find: /return this\.queue\[0\]\?\.index/,
    put: 'return undefined',
  },
  'forget-repeats': {
    caughtBy: 'idempotency',
    file: 'src/core/authority/calls.js',
    find: /if \(earlier\)/,
    put: 'if (false)',
  },
  'reuse-signatures': {
    caughtBy: 'signatures',
    file: 'src/core/state/apply-standing.js',
    find: /if \(signature\)/,
    put: 'if (false)',
  },
  'commit-in-memory': {
    caughtBy: 'checkpoints',
    faults: ['crash'],
    file: 'src/ledger/session.js',
    find: /this\.client\.query\('COMMIT'\)/,
    put: "this.client.query('SET LOCAL synchronous_commit = off; COMMIT')",
  },
};

/** Runs `work` with the break in the build, and then takes it out. */
export async function withBreak<Result>(
  build: string,
  { file, find, put }: Break,
  work: () => Promise<Result>,
): Promise<Result> {
  const path = join(build, file);
  const sound = readFileSync(path, 'utf8');
  if (!find.test(sound)) throw new Error(`${file} no longer holds ${find}. Update test/chaos/breaks.ts.`);
  writeFileSync(path, sound.replace(find, put));
  return work().finally(() => writeFileSync(path, sound));
}
