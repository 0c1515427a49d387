import type pg from 'pg';

// PGlite has neither a checkpointer nor autovacuum. Their work holds up the process, so it is done little and often.

const INTERVAL_MS = 5_000;
const WAL_BYTES_PER_CHECKPOINT = 32 * 1024 * 1024;

// The shares are autovacuum's. Freezing new rows as they come keeps the pass against wraparound short.
const DUE_WORK = `
  SELECT format('VACUUM (FREEZE) %s', relid::regclass) AS command
  FROM pg_stat_all_tables JOIN pg_class ON pg_class.oid = relid
  WHERE n_dead_tup > 500 + 0.2 * reltuples OR n_ins_since_vacuum > 50000 OR age(relfrozenxid) > 150000000
  UNION ALL
  SELECT format('ANALYZE %s', relid::regclass)
  FROM pg_stat_user_tables JOIN pg_class ON pg_class.oid = relid
  WHERE n_mod_since_analyze > 500 + 0.1 * reltuples
  UNION ALL
  SELECT 'CHECKPOINT' FROM pg_control_checkpoint()
  WHERE pg_current_wal_insert_lsn() - redo_lsn > ${WAL_BYTES_PER_CHECKPOINT}`;

async function runDueWork(pool: pg.Pool): Promise<void> {
  const { rows } = await pool.query<{ command: string }>({ name: 'upkeep', text: DUE_WORK });
  // Each command queues afresh, so that callers get their turns in between.
  for (const { command } of rows) await pool.query(command);
}

/** Starts the timer, and returns a function that stops it and waits for the round under way. */
export function scheduleUpkeep(pool: pg.Pool): () => Promise<void> {
  let round: Promise<void> | undefined;
  const timer = setInterval(() => {
    round ??= runDueWork(pool)
      .catch((error: unknown) => process.emitWarning(`Upkeep of the embedded database failed. ${String(error)}`))
      .finally(() => (round = undefined));
  }, INTERVAL_MS).unref();
  return async () => {
    clearInterval(timer);
    await round;
  };
}
