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
    file: 'src/store/ledger/writer.js',
    find: /const premises = /,
    put: 'for (const one of commands) if (one.status === "returned") one.resolve(one.outcome); await new Promise((done) => setTimeout(done, 20)); $&',
  },
  'skip-head-check': {
    caughtBy: 'limits',
    file: 'src/store/ledger/writer.js',
    find: /!isSameHead\(head, this\.head\)/,
    put: 'false',
  },
  'keep-balances': {
    caughtBy: 'money',
    file: 'src/store/ledger/state-cache.js',
    find: /applyTotals\(state, record\);/,
    put: 'state.balances.put = () => undefined; $& delete state.balances.put;',
  },
  'tear-checkpoints': {
    caughtBy: 'checkpoints',
    file: 'src/server/api/audit/proofs.service.js',
    find: /this\.rootAt\(size\)/,
    put: 'this.rootAt(size - 1)',
  },
  'misread-outages': {
    caughtBy: 'answers',
    faults: ['crash'],
    file: 'src/platform/outage.js',
    find: /function isOutage\(error\) \{/,
    put: '$& return false;',
  },
  'skip-drain': {
    caughtBy: 'recovery',
    faults: ['drain'],
    file: 'src/cli/serve.js',
    find: /await server\.close\(\)/,
    put: 'process.exit(1)',
  },
  'omit-counts': {
    caughtBy: 'replay',
    file: 'src/domain/decisions/authorize.js',
    find: /counters: decision\.counters/,
    put: 'counters: undefined',
  },
  'keep-revoked': {
    caughtBy: 'revocations',
    file: 'src/store/ledger/state-cache.js',
    find: /before\?\.version === head\.version/,
    put: 'before',
  },
  'forget-repeats': {
    caughtBy: 'idempotency',
    file: 'src/domain/decisions/authorize.js',
    find: /if \(earlier\)/,
    put: 'if (false)',
  },
  'reuse-signatures': {
    caughtBy: 'signatures',
    file: 'src/domain/tokens/token.js',
    find: /if \(signature\)/,
    put: 'if (false)',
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
