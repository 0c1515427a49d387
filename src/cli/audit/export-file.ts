import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { checkpointIn, isCheckpointLine, stubIn } from '../../domain/audit/export-format.js';

const BATCH = 200;
const CHUNK_BYTES = 1024 * 1024;
const TAIL_BYTES = 64 * 1024;

/** A file in pieces that hold whole lines. */
export async function* piecesOf(file: string): AsyncGenerator<Buffer> {
  let partial: Buffer[] = [];
  for await (const chunk of createReadStream(file, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>) {
    const [start, end] = [chunk.indexOf('\n') + 1, chunk.lastIndexOf('\n') + 1];
    if (end) {
      yield Buffer.concat([...partial, chunk.subarray(0, start)]);
      yield chunk.subarray(start, end);
      partial = [];
    }
    partial.push(chunk.subarray(end));
  }
  yield Buffer.concat(partial);
}

/** An export's lines in order, each with its body: the line itself or, for a pruned record, what an archive holds. */
export async function* batchesOf(
  file: string,
  archives: string[],
): AsyncGenerator<{ lines: string[]; bodies: (string | undefined)[] }> {
  const [reader, archiveReaders] = [new RecordReader(file), archives.map((archive) => new RecordReader(archive))];
  for (let lines = await reader.take(BATCH); lines.length; lines = await reader.take(BATCH)) {
    const archived = await Promise.all(archiveReaders.map((archive) => archive.take(BATCH)));
    const bodyAt = (place: number): string | undefined =>
      archived.map((held) => held[place]).find((text) => text !== undefined && !stubIn(text));
    yield { lines, bodies: lines.map((line, place) => (stubIn(line) ? bodyAt(place) : line)) };
  }
}

// The decoder drops a byte-order mark. It need not be strict: invalid UTF-8 changes the line's hash, which is caught.
const utf8 = new TextDecoder();

/** Reads an export's records in order. No record holds a carriage return or is blank, so those that an editor added are dropped. */
class RecordReader {
  private readonly pieces: AsyncGenerator<Buffer>;
  private lines: string[] = [];

  constructor(file: string) {
    this.pieces = piecesOf(file);
  }

  /** Gives `count` lines, or fewer at the end. */
  async take(count: number): Promise<string[]> {
    // One more than is asked for, since the file's last line is the checkpoint.
    while (this.lines.length <= count) {
      const next = await this.pieces.next();
      if (next.done) {
        if (isCheckpointLine(this.lines.at(-1) ?? '')) this.lines.pop();
        break;
      }
      const text = utf8.decode(next.value).replaceAll('\r', '');
      this.lines = this.lines.concat(text.split('\n').filter(Boolean));
    }
    return this.lines.splice(0, count);
  }
}

/** The checkpoint in an export's last line, if it has one. */
export async function checkpointAtEnd(file: string): Promise<string | undefined> {
  const handle = await open(file);
  try {
    const { size } = await handle.stat();
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(TAIL_BYTES), {
      position: Math.max(size - TAIL_BYTES, 0),
    });
    return checkpointIn(buffer.toString('utf8', 0, bytesRead).trim().split('\n').at(-1) ?? '');
  } finally {
    await handle.close();
  }
}
