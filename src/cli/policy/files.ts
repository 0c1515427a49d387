import { readFile } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { digestOf } from '../../core/digest.js';
import type { Finding } from '../../core/odrl/model.js';
import { readPolicy, type Reading } from '../../core/odrl/read/read-policy.js';
import type { Read } from '../../core/rehearsal/read.js';
import { digestInUri } from '../../core/state/library.js';

export type FileFinding = Finding & { file: string };

export const inFile = (file: string, findings: readonly Finding[]): FileFinding[] =>
  findings.map((finding) => ({ file, ...finding }));

/** A file that cannot be used, and so ends the work on one policy. */
export class BadFile extends Error {
  constructor(readonly faults: FileFinding[]) {
    super(faults[0]?.message);
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

export async function readText(file: string, hint?: string): Promise<string> {
  try {
    return utf8.decode(await readFile(file));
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

export function accepted<Value>(file: string, { value, faults }: Read<Value>): Value {
  if (value === undefined) throw new BadFile(inFile(file, faults));
  return value;
}

interface Parent {
  file: string;
  reading: Reading;
}

/** Parents are read in the order given, as they would be published, so each can inherit from those before it. */
export async function readParents(files: readonly string[] = []): Promise<Parent[]> {
  const parents: Parent[] = [];
  for (const file of files) {
    const reading = await readPolicyFile(file, parents);
    if (reading.faults.length) throw new BadFile(inFile(file, reading.faults));
    const { uid } = reading.policy ?? {};
    const rival = parents.find((parent) => uid !== undefined && parent.reading.policy?.uid === uid);
    if (rival) throw new BadFile([{ file, pointer: '', message: `This parent has the same uid as ${rival.file}.` }]);
    parents.push({ file, reading });
  }
  return parents;
}

/** A parent is found as on a server: by its `uid`, or by the digest in a version's URI. */
export async function readPolicyFile(file: string, parents: readonly Parent[]): Promise<Reading> {
  return readPolicy(await readText(file), {
    findParent: (iri) => {
      const parent = parents.find(
        ({ reading }) => reading.policy?.uid === iri || digestOf(reading.text) === digestInUri(iri),
      );
      return Promise.resolve(parent && { text: parent.reading.text, pinnedIri: iri });
    },
  });
}
