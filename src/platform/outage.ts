import { Refusal } from '../lib/refusal.js';

// SQLSTATE classes: connection, resources, operator intervention, system error; then lock and transaction time-outs,
// and a server that has become read-only. After those, the codes of failed sockets.
const OUTAGE_CODE = /^(?:08|53|57|58|55P03|25P03|25006|E[A-Z_]{4,}$)/;
// node-postgres gives these no code.
const OUTAGE_MESSAGE =
  /^(?:Connection terminated|timeout exceeded when trying to connect|Query read timeout|Client (?:has|was) )/;

/** Whether the database is away or overloaded, as opposed to having refused a statement. */
export function isOutage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  // TypeORM releases a connection that the database has ended, as it does a frozen process's.
  if (error.name.endsWith('AlreadyReleasedError')) return true;
  return OUTAGE_CODE.test((error as { code?: string }).code ?? '') || OUTAGE_MESSAGE.test(error.message);
}

/**
 * Whether the database refused a value, by its type, its size, a constraint or a trigger, and so certainly kept nothing
 * of the statement.
 */
export const wasRolledBack = (error: unknown): boolean =>
  /^(?:22|23|54|P0)/.test((error as { code?: string }).code ?? '');

export const unavailable = (
  message = 'The database is unavailable, so nothing is allowed. Try again shortly.',
): Refusal => new Refusal('unavailable', message, { retry_after: 1 });

const PROBE_TIMEOUT = 2000;

/** Gives `work` a short time limit, for a health probe that cannot wait for the database's own. */
export function withProbeTimeout<Result>(work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(unavailable()), PROBE_TIMEOUT);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}

export const superseded = (): Refusal =>
  unavailable(
    'A newer pat-authority has upgraded this database, so this one can do nothing with it. Run that release or a later one.',
  );
