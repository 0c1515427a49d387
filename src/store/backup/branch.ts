import { randomBytes } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { RestoreEntry } from '../../domain/history/restore.js';
import { upgradeLedger } from '../../domain/history/upgrade.js';
import { restoredOrigin } from '../../domain/kernel/origin.js';
import type { Recorded } from '../../domain/kernel/record.js';
import { State } from '../../domain/kernel/state.js';
import { StartupError } from '../../platform/startup-error.js';
import type { TreeHeadEntity } from '../entities/ledger.js';
import { type CommitResult, CommitStatements } from '../ledger/commit-statement.js';
import { Group } from '../ledger/group.js';
import { headIn } from '../ledger/postgres-store.js';

// A queued task may have run since. An abandoned one is credited and ended, and never run.
const ABANDON_QUEUED = `
  WITH abandoned AS (
    UPDATE uai_tasks SET state = 'abandoned', due_at = 0, parameters = NULL WHERE state = 'queued' RETURNING 1)
  SELECT count(*) FROM abandoned`;

export interface Branch {
  record: Recorded<RestoreEntry>;
  abandonedTasks: number;
}

/** Starts the ledger's new origin. The writer cannot, as this must commit with the rows that were restored. */
export async function branch(manager: EntityManager): Promise<Branch> {
  const [head] = await manager.query<[TreeHeadEntity]>('SELECT * FROM tree_head FOR UPDATE');
  const base = headIn(head);
  const { size, flushed } = head;
  const state = new State(true);
  for (const table of [state.services, state.signingKeys, state.apiKeys, state.policies]) {
    table.fill([], await manager.query(`SELECT * FROM ${table.name}`));
  }

  const { origin } = state.service;
  const group = new Group(state, base, Date.now());
  const [last] = await manager.query<[{ time: number }]>('SELECT time FROM records WHERE index = $1', [size - 1]);
  const record = group.append<RestoreEntry>({
    kind: 'restore',
    origin: restoredOrigin(origin, size, randomBytes(6).toString('hex')),
    from: { origin, size, root: base.tree.root().toString('base64'), time: new Date(last.time).toISOString() },
  });
  upgradeLedger(group);
  // Counters and balances stay as far behind as they were, for the next writer to catch up.
  const { text, values } = new CommitStatements(manager.dataSource).for(
    group.seal(flushed),
    state.changes,
    [],
    Date.now(),
  );
  const [{ holds }] = await manager.query<[CommitResult]>(text, values);
  if (!holds) throw new StartupError("This machine's clock is too far from the database's. Set it, and try again.");

  const [{ count }] = await manager.query<[{ count: number }]>(ABANDON_QUEUED);
  return { record, abandonedTasks: count };
}
