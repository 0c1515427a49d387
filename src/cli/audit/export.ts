import { createWriteStream } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { parseCheckpoint } from '../../lib/merkle/checkpoint.js';
import { counted } from '../../lib/odrl/describe/words.js';
import { messageOf, StartupError } from '../../platform/startup-error.js';
import { Api } from '../api.js';
import { checkpointAtEnd } from './export-file.js';
import { conclude } from './outcome.js';

export async function exportLedger(file: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const api = Api.fromEnvironment();
  if (file === undefined) return streamTo(await api.send('get', '/v1/ledger/export'), process.stdout);
  return conclude(json, async () => {
    const size = await download(api, file);
    return { ok: true, lines: [`Wrote ${counted(size, 'record')} to ${file}.`], file, size };
  });
}

/** Writes an export to disk, and gives its size. The file gets its name only once it is whole. */
export async function download(api: Api, file: string, size?: number): Promise<number> {
  const partial = `${file}.${process.pid}.partial`;
  try {
    const response = await api.send('get', '/v1/ledger/export', { params: { query: { size } } });
    await streamTo(response, createWriteStream(partial, { flags: 'wx', mode: 0o600, flush: true }));
    const checkpoint = await checkpointAtEnd(partial);
    if (checkpoint === undefined) throw new StartupError('The download was cut off before its checkpoint.');
    await rename(partial, file);
    return parseCheckpoint(checkpoint).size;
  } finally {
    await rm(partial, { force: true });
  }
}

async function streamTo({ body }: Response, destination: Writable): Promise<void> {
  await pipeline(body ?? [], destination).catch((error: unknown) => {
    throw new StartupError(`The export is not whole: ${messageOf(error)}`, { cause: error });
  });
}
