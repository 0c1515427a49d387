import { existsSync } from 'node:fs';
import { readdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Backend } from './backend.js';
import { makePrivateDirectory, syncDirectory, syncTree } from './disk.js';

/** Keeps a backend running. As on a real server, one that failed is replaced by one that recovers from the WAL. */
export class Engine {
  constructor(
    private readonly directory: string,
    private backend: Backend,
  ) {}

  /** Gives the backend to a new connection, with nothing left of the last one. */
  async connect(): Promise<Backend> {
    if (this.backend.hasFailed) {
      await this.backend.close();
      this.backend = await Backend.open(this.directory);
    }
    await this.backend.resetSession();
    return this.backend;
  }

  close(): Promise<void> {
    return this.backend.close();
  }
}

/** Opens the database in `directory`, and creates it if there is none. */
export async function startEngine(directory: string): Promise<Engine> {
  // This file stands until a new database is whole and on disk, so all that it marks can be thrown away.
  const unfinished = `${directory}.unfinished`;
  if (existsSync(unfinished)) await rm(directory, { recursive: true, force: true });
  await makePrivateDirectory(directory);
  if (existsSync(join(directory, 'PG_VERSION'))) return new Engine(directory, await Backend.open(directory));
  if ((await readdir(directory)).length > 0) {
    throw new Error(`${directory} holds files but no database. Restore it from a backup, or move it away.`);
  }

  await writeFile(unfinished, '');
  await syncDirectory(dirname(directory));
  const backend = await Backend.open(directory);
  await syncTree(directory);
  await rm(unfinished);
  await syncDirectory(dirname(directory));
  return new Engine(directory, backend);
}
