import type { HashLookup } from './proofs.js';
import { type Leaf, leafHash, nodeHash, STORED_LEVEL, type Subtree } from './tree.js';

/** What must be read from storage to know the hashes of `subtrees`: stored nodes, and the indexes of records. */
export function sourcesOf(subtrees: Subtree[]): { nodes: Subtree[]; indexes: number[] } {
  const indexes = subtrees
    .filter(({ level }) => level < STORED_LEVEL)
    .flatMap(({ level, position }) => Array.from({ length: 2 ** level }, (_, at) => position * 2 ** level + at));
  return { nodes: subtrees.filter(({ level }) => level >= STORED_LEVEL), indexes };
}

/** A lookup over what `sourcesOf` asked for. */
export function lookupIn(nodes: (Subtree & { hash: Buffer })[], records: ReadonlyMap<number, Leaf>): HashLookup {
  return function hashOf({ level, position }): Buffer {
    if (level >= STORED_LEVEL) {
      const node = nodes.find((node) => node.level === level && node.position === position);
      if (node === undefined) throw new Error(`The tree's node at level ${level}, position ${position} is missing.`);
      return node.hash;
    }
    if (level > 0) {
      const child = (side: number): Buffer => hashOf({ level: level - 1, position: 2 * position + side });
      return nodeHash(child(0), child(1));
    }
    const record = records.get(position);
    if (record === undefined) throw new Error(`Record ${position} is missing.`);
    return leafHash(record);
  };
}
