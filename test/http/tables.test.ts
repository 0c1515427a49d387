import { readFileSync } from 'node:fs';
import { RecordEntity } from '../../src/store/entities/ledger.js';
import { Settings } from '../../src/platform/config/settings.js';
import { openDatabase } from '../../src/store/database/database.js';
import { makeStore } from '../support/store.js';

let store, database;
beforeAll(async () => {
  store = await makeStore();
  database = await openDatabase(new Settings(store.env), [RecordEntity]);
});
afterAll(async () => {
  await database.close();
  await store.remove();
});

test('the docs state how long each table keeps its rows, and name no other table', async () => {
  const tables = await database.dataSource.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const [, section] = /^## What grows$([^]*?)^## /m.exec(readFileSync('docs/reliability.md', 'utf8'));
  const stated = section.match(/^\|[^|]*/gm).flatMap((cell) => cell.match(/\w+(?=`)/g) ?? []);
  expect(stated.sort()).toEqual(tables.map(({ tablename }) => tablename).sort());
});

test.each([undefined, null])('a filter that is %s is an error, and never matches every row', async (jti) => {
  const records = database.dataSource.getRepository(RecordEntity);
  await expect(records.findOneBy({ jti })).rejects.toThrow(/where condition/);
  await expect(records.delete({ jti })).rejects.toThrow(/where condition/);
});
