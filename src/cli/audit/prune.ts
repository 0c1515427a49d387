import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Recorded } from '../../domain/kernel/record.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { StartupError } from '../../platform/startup-error.js';
import type { Schemas } from '../../sdk/api/types.js';
import { syncDirectory } from '../../store/embedded/disk.js';
import { Api } from '../api.js';
import { download } from './export.js';
import { conclude } from './outcome.js';
import { readVerifierKey, verifyFile } from './verify-file.js';

export interface PruneOptions {
  before: string;
  archive: string[];
  json?: boolean;
}

export function pruneLedger(file: string, options: PruneOptions): Promise<void> {
  return conclude(options.json, async () => {
    if (existsSync(file))
      throw new StartupError(`${file} exists, and an archive is never overwritten. Choose another name.`);
    const api = Api.fromEnvironment();
    const { items } = await api.json('get', '/v1/records', {
      params: { query: { to: options.before, order: 'desc', limit: 1 } },
    });
    const [last] = items;
    if (!last) return { ok: true, lines: [`No record is older than ${options.before}.`], pruned: 0 };

    const key = await readVerifierKey(await api.text('/v1/ledger/key'));
    await download(api, file, last.index + 1);
    const needed = new Needed();
    const { checkpoint } = await verifyFile(file, {
      key,
      threads: 1,
      archives: options.archive,
      onRecord: (record) => needed.note(record),
    }).catch(async (error: unknown) => {
      await rm(file);
      throw error;
    });
    await syncDirectory(dirname(file));

    const body: Schemas['PruneBody'] = {
      before: checkpoint.size,
      root: checkpoint.root.toString('base64'),
      keep: needed.indexes(),
    };
    const { pruned, record } = await api.json('post', '/v1/ledger/prunings', { body });
    const lines = [
      `Archived and verified ${counted(checkpoint.size, 'record')} in ${file}, and dropped the bodies of ${counted(pruned, 'decision')}.`,
      'Keep this file and every earlier archive: a replay needs them all.',
    ];
    return { ok: true, lines, archive: file, archived: checkpoint.size, pruned, record };
  });
}

/** The decisions that the server still needs, for drafts and reports: each counter's latest, and those that changed a duty. */
class Needed {
  private readonly byCounter = new Map<string, { index: number; until: number | null }>();
  private readonly withDuties: number[] = [];
  private time = '';

  note(record: Recorded): void {
    const { index } = record;
    this.time = record.time;
    if (record.kind !== 'decision') return;
    if (record.changed_duties) this.withDuties.push(index);
    for (const { id, until } of record.counters ?? [])
      this.byCounter.set(`${record.agent_id}\n${id}`, { index, until });
  }

  indexes(): number[] {
    const end = Date.parse(this.time);
    const live = [...this.byCounter.values()].filter(({ until }) => until === null || until >= end);
    return [...new Set([...this.withDuties, ...live.map(({ index }) => index)])];
  }
}
