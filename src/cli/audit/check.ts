import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type Difference, differencesFrom, type StateDump } from '../../domain/audit/compare-state.js';
import type { Recorded } from '../../domain/kernel/record.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { StartupError } from '../../platform/startup-error.js';
import { Api } from '../api.js';
import { download } from './export.js';
import { conclude } from './outcome.js';
import { readVerifierKey, verifyFile } from './verify-file.js';

interface CheckOptions {
  key?: string;
  archive: string[];
  json?: boolean;
}

const MOST_SHOWN = 50;

/** Finds rows that were changed in SQL: each table must be what a replay of the verified ledger builds. */
export function checkDatabase(options: CheckOptions): Promise<void> {
  return conclude(options.json, async () => {
    const api = Api.fromEnvironment();
    const key = await readVerifierKey(options.key ?? (await api.text('/v1/ledger/key')));
    const dump = (await api.json('get', '/v1/ledger/state')) as StateDump;
    if (!('flushed' in (dump as object)))
      throw new StartupError(`${api.url} runs an earlier release. Upgrade it, or run that release's \`check\`.`);
    const folder = await mkdtemp(join(tmpdir(), 'pat-check-'));
    try {
      const file = join(folder, 'ledger.jsonl');
      await download(api, file, dump.size);
      const unflushed: Recorded[] = [];
      const onRecord = (record: Recorded): unknown => record.index >= dump.flushed && unflushed.push(record);
      const { state } = await verifyFile(file, { key, threads: 1, archives: options.archive, onRecord });
      const differences = differencesFrom(state, dump, unflushed);
      const lines = differences.length
        ? [
            `DIFFERENT. The ledger does not account for ${counted(differences.length, 'row')}:`,
            ...differences.slice(0, MOST_SHOWN).map(describe),
          ]
        : [`OK. The database is what its ${counted(dump.size, 'record')} build.`];
      return { ok: !differences.length, lines, size: dump.size, differences };
    } finally {
      await rm(folder, { recursive: true });
    }
  });
}

function describe({ table, key, database, ledger }: Difference): string {
  if (!database || !ledger) return `  ${table} ${key}: only in the ${database ? 'database' : 'ledger'}`;
  const shown = (value: unknown): string => JSON.stringify(value ?? null).slice(0, 120);
  const columns = Object.keys(database).filter((column) => !isDeepStrictEqual(database[column], ledger[column]));
  return `  ${table} ${key}: ${columns.map((column) => `${column} is ${shown(database[column])}, the ledger gives ${shown(ledger[column])}`).join('; ')}`;
}
