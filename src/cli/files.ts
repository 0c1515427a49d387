import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import type { Finding } from '../lib/odrl/model.js';

export type FileFinding = Finding & { file: string };

export const inFile = (file: string, findings: readonly Finding[]): FileFinding[] =>
  findings.map((finding) => ({ file, ...finding }));

/** An input file that cannot be read or has faults. */
export class BadFile extends Error {
  constructor(readonly faults: FileFinding[]) {
    super(faults[0]?.message);
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** `-` is standard input. */
export async function readText(file: string, hint?: string): Promise<string> {
  try {
    return utf8.decode(await (file === '-' ? buffer(process.stdin) : readFile(file)));
  } catch (error) {
    const { code, errno = 0, message } = error as NodeJS.ErrnoException;
    const cause = getSystemErrorMap().get(errno)?.[1] ?? message;
    const fault =
      code === 'ERR_ENCODING_INVALID_ENCODED_DATA'
        ? { message: 'The file is not UTF-8.', hint: 'Save it in that encoding.' }
        : { message: `The file cannot be read: ${cause}.`, hint };
    throw new BadFile([{ file, pointer: '', ...fault }]);
  }
}
