import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { checkpointIn, isCheckpointLine } from '../../core/audit/export-format.js';

const CHUNK_BYTES = 256 * 1024;
const TAIL_BYTES = 64 * 1024;

/** A file as texts of whole lines. A byte-order mark is dropped, and bytes that are not UTF-8 change the line's hash. */
export async function* textsOf(file: string): AsyncGenerator<string> {
  let partial = '';
  let isFirst = true;
  for await (const chunk of createReadStream(file, {
    encoding: 'utf8',
    highWaterMark: CHUNK_BYTES,
  }) as AsyncIterable<string>) {
    const text = isFirst ? chunk.replace(/^\uFEFF/, '') : chunk;
    const end = text.lastIndexOf('\n') + 1;
    isFirst = false;
    if (end) yield partial + text.slice(0, end);
    partial = end ? text.slice(end) : partial + text;
  }
  yield partial;
}

/** Reads an export's records in order. No record holds a carriage return or is blank, so those that an editor added are dropped. */
export class RecordReader {
  private readonly texts: AsyncGenerator<string>;
  private lines: string[] = [];

  constructor(file: string) {
    this.texts = textsOf(file);
  }

  /** Gives `count` lines, or fewer at the end. */
  async take(count: number): Promise<string[]> {
    // One more than is asked for, since the file's last line is the checkpoint.
    while (this.lines.length <= count) {
      const next = await this.texts.next();
      if (next.done) {
        if (isCheckpointLine(this.lines.at(-1) ?? '')) this.lines.pop();
        break;
      }
      const text = next.value.includes('\r') ? next.value.replaceAll('\r\n', '\n') : next.value;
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
