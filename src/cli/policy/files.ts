import { digestOf } from '../../lib/digest.js';
import { type Reading, readPolicy } from '../../lib/odrl/read/read-policy.js';
import type { Read } from '../../domain/simulation/read.js';
import { digestInUri } from '../../domain/kernel/ids.js';
import { BadFile, inFile, readText } from '../files.js';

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
