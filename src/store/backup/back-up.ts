import type { DataSource, EntityManager } from 'typeorm';
import { timestamp } from '../../lib/time.js';
import type { Settings } from '../../platform/config/settings.js';
import { Spool } from '../database/spool.js';
import { type Batch, TableReader } from '../database/table-reader.js';
import { describeTable } from '../database/table-reader.js';
import { endIfFrozen } from '../database/time.js';
import { VERSION } from '../../platform/package.js';
import { StartupError } from '../../platform/startup-error.js';
import { encode, type Summary } from './format.js';
import { provenMasterKey } from './master-keys.js';
import { ledgerSize, schemaOf } from '../database/migrations.js';

const APPEND_ONLY = ['records', 'tree_nodes'];

const HEAD = 'SELECT origin, size FROM tree_head, services';

/** The bytes of a backup: the table of each entity, as of one moment. Triggers fill the other tables again. */
export async function backUp(dataSource: DataSource, settings: Settings): Promise<AsyncIterable<Buffer>> {
  const { manager } = dataSource;
  const schema = await schemaOf(manager);
  if (!schema || !(await ledgerSize(manager)))
    throw new StartupError('This store is empty: there is nothing to back up.');
  if (schema !== dataSource.migrations.at(-1)?.constructor.name) {
    throw new StartupError(`Another release wrote this store (${schema}). Back it up with that release.`);
  }
  return encode({ schema, program: VERSION }, partsOf(dataSource, schema), await provenMasterKey(manager, settings));
}

/**
 * Nearly all of a store is append-only, and is read outside the snapshot's transaction. That keeps the transaction short,
 * which matters most to the embedded store, where calls wait for it.
 */
async function* partsOf(dataSource: DataSource, schema: string): AsyncGenerator<Batch | Summary> {
  const { manager } = dataSource;
  const readerOf = async (name: string, through = manager): Promise<TableReader> =>
    new TableReader(await describeTable(through, name));
  const records = await readerOf('records');
  const before = await headOf(manager);
  // These come first, so that a record which is pruned meanwhile is never without the record that allows it.
  yield* records.batches(manager, `index < ${before.size}`);

  const spool = await Spool.open();
  try {
    const summary = await dataSource.transaction('REPEATABLE READ', async (snapshot): Promise<Summary> => {
      // A migration waits for this transaction's read locks, and every call waits for the migration.
      await snapshot.query(endIfFrozen(10));
      const { origin, size } = await headOf(snapshot);
      if (origin !== before.origin || size < before.size || (await schemaOf(snapshot)) !== schema) {
        throw new StartupError('The store was restored or migrated during the backup. Run it again.');
      }
      const taken_at = timestamp(Date.now());
      await spool.keep(records.batches(snapshot));
      for (const { tableName } of dataSource.entityMetadatas) {
        if (!APPEND_ONLY.includes(tableName)) await spool.keep((await readerOf(tableName, snapshot)).batches(snapshot));
      }
      return { origin, size, taken_at };
    });
    yield* spool.batches();
    yield* (await readerOf('tree_nodes')).batches(manager, `((position + 1) << level) <= ${summary.size}`);
    yield summary;
  } finally {
    await spool.remove();
  }
}

async function headOf(manager: EntityManager): Promise<Pick<Summary, 'origin' | 'size'>> {
  return (await manager.query<[Summary]>(HEAD))[0];
}
