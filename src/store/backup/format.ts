/**
 * A backup is JSON Lines in gzip: a header, a line for each batch of a table's rows, a summary and a trailer.
 * The trailer's HMAC, under the master key, covers all that is before it.
 */
import { createHmac } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline, Readable } from 'node:stream';
import { constants, createGunzip, createGzip } from 'node:zlib';
import { type Static, type TSchema, Type } from '@sinclair/typebox';
import { Value } from '@sinclair/typebox/value';
import type { Batch } from '../database/table-reader.js';
import { StartupError } from '../../platform/startup-error.js';

const FORMAT = 'pat-authority backup';
const CHUNK_BYTES = 1024 * 1024;

export interface Header {
  format: typeof FORMAT;
  /** The name of the latest migration, which also fixes the rest of this format. */
  schema: string;
  program: string;
  /** Tells a wrong master key from a damaged file. */
  key_check: string;
}

/** The moment that a backup is of. */
export interface Summary {
  origin: string;
  size: number;
  taken_at: string;
}

const Text = Type.String();
const HeaderLine = Type.Object({ format: Type.Literal(FORMAT), schema: Text, program: Text, key_check: Text });
const SummaryLine = Type.Object({ summary: Type.Object({ origin: Text, size: Type.Integer(), taken_at: Text }) });

type Mac = ReturnType<typeof createHmac>;

const keyCheckOf = (masterKey: Buffer): string =>
  createHmac('sha256', masterKey).update('backup key check').digest('base64');

const macUnder = (masterKey: Buffer): Mac =>
  createHmac('sha256', createHmac('sha256', masterKey).update('backup content').digest());

/** The bytes of a backup. Each value in a batch is its column's text or null, and the summary must come last. */
export async function* encode(
  { schema, program }: Pick<Header, 'schema' | 'program'>,
  parts: AsyncIterable<Batch | Summary>,
  masterKey: Buffer,
): AsyncGenerator<Buffer> {
  async function* lines(): AsyncGenerator<string> {
    const mac = macUnder(masterKey);
    const covered = (line: string): string => {
      mac.update(line).update('\n');
      return `${line}\n`;
    };
    yield covered(JSON.stringify({ format: FORMAT, schema, program, key_check: keyCheckOf(masterKey) }));
    for await (const part of parts) {
      yield covered(
        'table' in part ? `{"table":"${part.table}","rows":${part.rows}}` : JSON.stringify({ summary: part }),
      );
    }
    yield `${trailerFor(mac)}\n`;
  }
  const gzip = createGzip({ level: constants.Z_BEST_SPEED, chunkSize: CHUNK_BYTES });
  // A failure reaches the reader as the stream's error.
  yield* pipeline(Readable.from(lines(), { objectMode: false }), gzip, () => undefined);
}

const trailerFor = (mac: Mac): string => JSON.stringify({ hmac: mac.digest('base64') });

const BATCH_START = /^\{"table":"(\w+)","rows":/;

interface Listeners {
  onHeader?: (header: Header) => void;
  onBatch?: (batch: Batch) => Promise<void>;
}

/** What the listeners hear is known to be genuine only once this resolves. With no `masterKeys`, it is only known whole. */
export async function decode(
  file: string,
  masterKeys: Buffer[] | undefined,
  { onHeader, onBatch }: Listeners = {},
): Promise<Header & Summary> {
  let header: Header | undefined;
  let mac: Mac | undefined;
  const rest: string[] = [];
  for await (const line of linesOf(file)) {
    if (!header) {
      header = headerIn(line, file);
      onHeader?.(header);
      mac = masterKeys && macUnder(keyFor(header, masterKeys));
    } else {
      const [start, table] = (!rest.length && BATCH_START.exec(line)) || [];
      if (start && table) await onBatch?.({ table, rows: line.slice(start.length, -1) });
      else if (rest.push(line) > 2) throw damaged(file);
    }
    if (rest.length < 2) mac?.update(line).update('\n');
  }
  const [summary, trailer] = rest;
  if (!header) throw notBackup(file);
  if (!summary || !trailer || (mac && trailer !== trailerFor(mac))) throw damaged(file);
  return { ...header, ...readLine(summary, SummaryLine, file).summary };
}

async function* linesOf(file: string): AsyncGenerator<string> {
  const input = pipeline(createReadStream(file), createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  let partial = '';
  let isStarted = false;
  try {
    // Not `readline`, which reads a thousand lines ahead, and these have megabytes.
    for await (const text of input.setEncoding('utf8') as AsyncIterable<string>) {
      const [first = '', ...others] = text.split('\n');
      const lines = [partial + first, ...others];
      partial = lines.pop() ?? '';
      isStarted = true;
      yield* lines;
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (!code?.startsWith('Z_')) throw error;
    throw !isStarted && message === 'incorrect header check' ? notBackup(file) : damaged(file);
  }
  if (partial) throw damaged(file);
}

function headerIn(line: string, file: string): Header {
  if (!line.startsWith(`{"format":"${FORMAT}",`)) throw notBackup(file);
  return readLine(line, HeaderLine, file);
}

/** No HMAC vouches for a line yet, and without the master key none ever does. */
function readLine<Shape extends TSchema>(line: string, shape: Shape, file: string): Static<Shape> {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    throw damaged(file);
  }
  if (!Value.Check(shape, value)) throw damaged(file);
  return value;
}

function keyFor({ key_check }: Header, masterKeys: Buffer[]): Buffer {
  const key = masterKeys.find((candidate) => keyCheckOf(candidate) === key_check);
  if (key) return key;
  throw new StartupError(
    'This backup was made under another master key. Set PAT_MASTER_KEY to that one or, if it was replaced since, PAT_PREVIOUS_MASTER_KEY.',
  );
}

const notBackup = (file: string): StartupError =>
  new StartupError(`${file} is not a backup. Give the file that \`pat-authority backup\` wrote, still compressed.`);

const damaged = (file: string): StartupError =>
  new StartupError(`${file} was cut off or changed, so it cannot be restored.`);
