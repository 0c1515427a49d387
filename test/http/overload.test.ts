import { Ledger } from '../../src/store/ledger/ledger.js';
import { PostgresStore } from '../../src/store/ledger/postgres-store.js';
import { Settings } from '../../src/platform/config/settings.js';
import { openDatabase } from '../../src/store/database/database.js';
import { makeStore } from '../support/store.js';

// Without HTTP, as a process may not be allowed this many sockets.
test('past 10,000 waiting commands the next is refused at once, with a time to retry, and none is dropped', async () => {
  const store = await makeStore();
  const database = await openDatabase(new Settings(store.env), []);
  const ledger = new Ledger(new PostgresStore(database.dataSource));
  try {
    const places = Array.from({ length: 10_000 }, (_, place) => place);
    const waiting = Promise.all(places.map((place) => ledger.run(() => place, `agent-${place}`)));
    await expect(ledger.run(() => 'ran')).rejects.toMatchObject({ code: 'unavailable', details: { retry_after: 1 } });
    expect([await waiting, await ledger.run(() => 'ran')]).toEqual([places, 'ran']);
  } finally {
    await ledger.onApplicationShutdown();
    await database.close();
    await store.remove();
  }
});
