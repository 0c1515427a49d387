// A failure here means that this release would find fault with a ledger that an earlier one wrote. Change the code, and
// never the fixture: a new meaning needs a new semantics, and a folder of its own from scripts/write-golden-ledger.ts.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { Authority } from '../support/authority.js';
import { WITHOUT_NODE_LISTS } from '../support/program.js';
import { onStore } from '../support/recovery.js';
import { scratchFolder } from '../support/scratch.js';
import { makeStore } from '../support/store.js';

const GOLDEN = resolve('test/fixtures/golden');

describe.each(readdirSync(GOLDEN))('the golden ledger of %s', (name) => {
  const fixture = (...path) => join(GOLDEN, name, ...path);
  const facts = JSON.parse(readFileSync(fixture('facts.json'), 'utf8'));
  const scratch = scratchFolder();
  const [ledger, archive] = ['ledger.jsonl', 'archive.jsonl'].map((file) => {
    writeFileSync(join(scratch, file), brotliDecompressSync(readFileSync(fixture(`${file}.br`))));
    return join(scratch, file);
  });
  const verify = (file, ...options) => onStore({}, 'verify', file, '--key', fixture('ledger.key'), ...options);

  test.each([
    ['before-restore', '1'],
    ['after-restore', '2'],
  ])('it replays, and continues the checkpoint %s (threads: %s)', async (earlier, threads) => {
    const checkpoint = fixture(`${earlier}.checkpoint`);
    const result = await verify(ledger, '--archive', archive, '--since', checkpoint, '--threads', threads);
    // First and alone, as it names the record and the difference.
    expect(result.message).toBeUndefined();
    const { origin, size, root, records } = facts;
    const since = Number(readFileSync(checkpoint, 'utf8').split('\n')[1]);
    expect(result).toMatchObject({ code: 0, origin, size, root, records, since });
  });

  test("it replays without Node's lists of currencies and time zones", async () => {
    const result = await onStore(
      WITHOUT_NODE_LISTS,
      'verify',
      ledger,
      '--key',
      fixture('ledger.key'),
      '--archive',
      archive,
    );
    expect([result.message, result.code]).toEqual([undefined, 0]);
  });

  test('each receipt verifies', async () => {
    const indexes = readdirSync(fixture('receipts')).flatMap((file) => file.match(/^\d+(?=\.json$)/) ?? []);
    expect(indexes).not.toEqual([]);
    const results = await Promise.all(
      indexes.map((index) =>
        verify(fixture('receipts', `${index}.json`), '--receipt', fixture('receipts', `${index}.tlog-proof`)),
      ),
    );
    expect(results).toMatchObject(indexes.map((index) => ({ code: 0, index: Number(index) })));
  });

  test('its backup is restored, and the ledger accounts for every table', async () => {
    const store = await makeStore();
    store.env.PAT_MASTER_KEY = facts.backup.master_key;
    let authority;
    try {
      expect(await onStore(store.env, 'restore', fixture('store.backup'))).toMatchObject({ code: 0 });
      authority = await Authority.start({}, store);
      expect(await authority.command('check', '--archive', archive)).toMatchObject({ code: 0, differences: [] });
    } finally {
      await (authority?.stop() ?? store.remove());
    }
  });
});
