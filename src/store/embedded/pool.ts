import pg from 'pg';
import { EngineSocket } from './engine-socket.js';
import type { Engine } from './engine.js';

// Code that asks for a second connection while it holds the first gets an error, where it would wait for ever.
const LONGEST_WAIT_MS = 60_000;

/** Whether a transaction is open, or could be opened by a query that is still on its way. */
function mayBeInTransaction(client: pg.PoolClient): boolean {
  const { readyForQuery } = client as pg.PoolClient & { readyForQuery: boolean };
  return !readyForQuery || client.getTransactionStatus() !== 'I';
}

/** A `pg` pool of one connection, which it lends to one caller at a time, in the order in which they asked. */
export function createPool(engine: Engine): pg.Pool {
  // This setting belongs to the whole `pg` module; TypeORM's option of the same name sets it too.
  pg.defaults.parseInt8 = true;
  const pool = new pg.Pool({
    stream: () => new EngineSocket(engine),
    max: 1,
    idleTimeoutMillis: 0,
    connectionTimeoutMillis: LONGEST_WAIT_MS,
    // Stated, so that PG* variables meant for another database have no effect.
    user: 'postgres',
    database: 'postgres',
    ssl: false,
    sslnegotiation: 'postgres',
  });
  // A broken connection fails the queries that are on it, and each later one, so these events add nothing.
  const ignore = (): void => undefined;
  pool.on('error', ignore);
  pool.on('connect', (client) => client.on('error', ignore));
  // A client runs its queries in order, so this comes before any of the next borrower's.
  pool.on('release', (_error, client) => {
    if (mayBeInTransaction(client)) client.query('ROLLBACK').catch(ignore);
  });
  return pool;
}

/** As much of the `pg` module as TypeORM uses. Every pool that it makes is a view of the one that the store owns. */
export function driverFor(pool: pg.Pool): unknown {
  class SharedPool {
    readonly connect = pool.connect.bind(pool);
    readonly on = pool.on.bind(pool);

    end(done: () => void): void {
      done();
    }
  }
  return { Pool: SharedPool, defaults: pg.defaults };
}
