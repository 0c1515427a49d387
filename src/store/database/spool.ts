import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Batch } from './table-reader.js';

/** Keeps batches on disk, so that whatever makes them never waits for a slow reader. */
export class Spool {
  private readonly tables: string[] = [];

  private constructor(private readonly folder: string) {}

  static async open(): Promise<Spool> {
    return new Spool(await mkdtemp(join(tmpdir(), 'pat-spool-')));
  }

  async keep(batches: AsyncIterable<Batch>): Promise<void> {
    for await (const { table, rows } of batches) await writeFile(this.pathOf(this.tables.push(table) - 1), rows);
  }

  /** Those of one table, or all. */
  async *batches(only?: string): AsyncGenerator<Batch> {
    for (const [place, table] of this.tables.entries())
      if ((only ?? table) === table) yield { table, rows: await readFile(this.pathOf(place), 'utf8') };
  }

  remove(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }

  private pathOf(place: number): string {
    return join(this.folder, String(place));
  }
}
