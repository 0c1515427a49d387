import { recordPayment } from '../../src/domain/billing/payment.js';
import { Settings } from '../../src/platform/config/settings.js';
import { log } from '../../src/platform/log.js';
import { openDatabase } from '../../src/store/database/database.js';
import { ENTITIES } from '../../src/store/entities/index.js';
import { PostgresStore } from '../../src/store/ledger/postgres-store.js';
import { type QueuedCommand, Writer } from '../../src/store/ledger/writer.js';
import { makeStore } from '../support/store.js';
import { type Command, policyCache, setUp } from './workload.js';

log.level = 'silent';

async function run(writer: Writer, command: Command): Promise<unknown> {
  const queued: QueuedCommand = { run: command, status: 'postponed', outcome: undefined };
  await writer.write([queued]);
  if (queued.status !== 'returned') throw queued.outcome;
  return queued.outcome;
}

const pay = (reference: string) => (tx) => recordPayment(tx, 'ann', { amount: '1', currency: 'USD', reference });
const paid = ({ state }) => Number(state.balanceOf('ann', 'USD').paid);

// On the real statements, which the model only imitates.
test('a total that an idle flush set aside does not hide what another replica adds to it', async () => {
  const store = await makeStore();
  const database = await openDatabase(new Settings(store.env), ENTITIES);
  const { dataSource } = database;
  const now = Date.now();
  const [first, second, cold] = [1, 2, 3].map(() => new Writer(new PostgresStore(dataSource), policyCache, () => now));
  try {
    for (const command of [setUp, pay('a')]) await run(first, command);
    await dataSource.query('ALTER TABLE balances ADD CONSTRAINT small CHECK (paid < 2)');
    await run(first, pay('b'));
    expect(await run(second, paid)).toBe(2);

    await first.flush();
    expect(await dataSource.query('SELECT id FROM refused_totals')).toHaveLength(1);
    await dataSource.query('ALTER TABLE balances DROP CONSTRAINT small');
    await run(second, pay('c'));
    await second.flush();
    expect([await run(cold, paid), await run(first, paid)]).toEqual([3, 3]);
    expect(await dataSource.query('SELECT id FROM refused_totals')).toEqual([]);
  } finally {
    await database.close();
    await store.remove();
  }
});
