import { DataSource } from 'typeorm';
import { State } from '../../domain/kernel/state.js';
import { Allowance } from '../../platform/fairness/allowance.js';
import { senderNamed } from '../../platform/fairness/sender.js';
import { TreeHeadEntity } from '../entities/ledger.js';
import { Spool } from '../database/spool.js';
import { describeTable, TableReader } from '../database/table-reader.js';
import { endIfFrozen } from '../database/time.js';

const TABLES = [...new State(true).tables.map(({ name }) => name), 'refused_totals'];

/** A replay does not keep the others. */
const COMPARED: Record<string, string | undefined> = { dedup_keys: '(until IS NULL OR value IS NULL)' };

/** The embedded store has one connection, and calls must not queue for it behind several of these. */
const reading = new Allowance(1, 'the state that is being read');

/**
 * Every table that records build, as the JSON of a `StateDump`. It is read from the database, never from the cache, in one
 * transaction. The rows wait on disk, so that the transaction never waits for a slow reader.
 */
export async function* dumpState(dataSource: DataSource): AsyncGenerator<string> {
  const spool = await Spool.open();
  try {
    const { size, flushed } = await reading.during(senderNamed('key', 'state'), () => readInto(spool, dataSource));
    yield `{"size":${size},"flushed":${flushed},"now":${Date.now()},"tables":{`;
    for (const [place, name] of TABLES.entries()) {
      yield `${place ? ',' : ''}"${name}":[`;
      let comma = '';
      for await (const { rows } of spool.batches(name)) {
        yield comma + rows.slice(1, -1);
        comma = ',';
      }
      yield ']';
    }
    yield '}}';
  } finally {
    await spool.remove();
  }
}

function readInto(spool: Spool, dataSource: DataSource): Promise<TreeHeadEntity> {
  return dataSource.transaction('REPEATABLE READ', async (manager) => {
    await manager.query(endIfFrozen(10));
    for (const name of TABLES) {
      // JSON would turn a `numeric` into a float.
      const reader = new TableReader(await describeTable(manager, name), (type) => type === 'numeric');
      await spool.keep(reader.batches(manager, COMPARED[name]));
    }
    return manager.getRepository(TreeHeadEntity).findOneByOrFail({ only_row: true });
  });
}
