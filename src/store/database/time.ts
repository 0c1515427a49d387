import type { EntityManager } from 'typeorm';
import { SECOND } from '../../lib/time.js';
import { unavailable } from '../../platform/outage.js';

/** The database's time in epoch milliseconds, as SQL: one clock for all replicas. */
export const NOW = "(date_part('epoch', now()) * 1000)::bigint";

/** What deletes by age goes by this, so that a replica whose clock is far ahead deletes nothing early. */
export async function databaseTime(database: Pick<EntityManager, 'query'>): Promise<number> {
  return (await database.query<[{ now: number }]>(`SELECT ${NOW} AS now`))[0].now;
}

export const MAX_CLOCK_SKEW = 30 * SECOND;

/** `skew` is this process's clock less the database's. */
export function refuseSkew(skew: number): void {
  if (Math.abs(skew) < MAX_CLOCK_SKEW) return;
  throw unavailable(`This server's clock is ${Math.round(skew / SECOND)} s from the database's, so it does not write.`);
}

/**
 * The start of each transaction that takes a lock. The database then ends it if its replica freezes, whether between
 * statements or while a result is being sent to it. Set in the transaction, as a pooler passes on nothing else.
 */
export const endIfFrozen = (seconds: number): string =>
  ['idle_in_transaction_session_timeout', 'tcp_user_timeout']
    .map((setting) => `SET LOCAL ${setting} = '${seconds}s'`)
    .join('; ');
