// The first release wrote this ledger in January 2027, on a Node that still had Vancouver 8 hours behind UTC, and not 7.
import { readFileSync } from 'node:fs';
import { DraftReplay } from '../../src/domain/audit/draft-replay.js';
import { ReportedCalls } from '../../src/domain/audit/replay-memory.js';
import { compileTerms } from '../../src/domain/terms/terms.js';
import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { WITHOUT_NODE_LISTS } from '../support/program.js';
import { onStore } from '../support/recovery.js';

const [LEDGER, KEY] = ['ledger.jsonl', 'ledger.key'].map(
  (name) => `${process.cwd()}/test/fixtures/outdated-zone/${name}`,
);

test('calls that were decided by outdated zone rules verify on any Node', async () => {
  expect(await onStore(WITHOUT_NODE_LISTS, 'verify', LEDGER, '--key', KEY)).toMatchObject({
    code: 0,
    records: { decision: 3 },
  });
});

test.each([
  ['the same terms change none of them', '14:00:00', 0],
  ['shorter hours deny them all', '12:00:00', 3],
])('in a draft replay, %s', async (_, end, changed) => {
  const records = readFileSync(LEDGER, 'utf8')
    .trim()
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const { policy: name, text } = records.find(({ kind }) => kind === 'policy');
  const { policy } = await readPolicy(text.replace('14:00:00', end));
  const replay = new DraftReplay(compileTerms(policy, name), 0, new ReportedCalls(records.length));
  await replay.forEach(records, (record) => replay.step(record));
  expect(replay.result).toMatchObject({ replayed: 3, changed });
});
