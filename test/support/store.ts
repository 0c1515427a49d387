import { randomBytes } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';

/** With TEST_DATABASE_URL, the same tests run on that PostgreSQL server, each store in a database of its own. */
export const POSTGRES = process.env.TEST_DATABASE_URL;

export async function sql(url, text, values = undefined) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export async function makeStore(server = POSTGRES) {
  const folder = mkdtempSync(join(tmpdir(), 'pat-test-'));
  const env = { PAT_DATA_DIR: join(folder, 'data') };
  const name = `pat_test_${randomBytes(6).toString('hex')}`;
  if (server) {
    await sql(server, `CREATE DATABASE ${name}`);
    const url = Object.assign(new URL(server), { pathname: name });
    Object.assign(env, { DATABASE_URL: url.href, PAT_MASTER_KEY: randomBytes(32).toString('base64') });
  } else if (process.env.TEST_BUILD) {
    cpSync(join(process.env.TEST_BUILD, 'empty'), env.PAT_DATA_DIR, { recursive: true });
  }
  async function remove() {
    rmSync(folder, { recursive: true, force: true });
    if (server) await sql(server, `DROP DATABASE ${name} WITH (FORCE)`);
  }
  return { env, folder, remove };
}
