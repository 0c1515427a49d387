import pg from 'pg';
import { sql } from './store.js';
import { until } from './time.js';

/**
 * Freezes a process inside a transaction: `provoke` makes it run `statement`, which waits for `lock` until the process
 * has been stopped.
 */
export async function freezeAt(databaseUrl, statement, lock, provoke) {
  const holder = new pg.Client(databaseUrl);
  await holder.connect();
  try {
    await holder.query(`BEGIN; ${lock}`);
    const { child } = await provoke();
    const waiting = `SELECT query FROM pg_stat_activity WHERE ${holder.processID} = ANY (pg_blocking_pids(pid))`;
    await until(async () => (await sql(databaseUrl, waiting)).some(({ query }) => statement.test(query)));
    child.kill('SIGSTOP');
    return child;
  } finally {
    await holder.end();
  }
}
