import { hash } from 'node:crypto';

// The Merkle tree of RFC 9162, section 2.1. Sizes go up to 2^53, so no bitwise operator touches them.

export const HASH_BYTES = 32;

/** Subtrees of this level and above are stored. A lower one is recomputed from its records. */
export const STORED_LEVEL = 4;

/** A record, or its leaf hash where that is known already. */
export type Leaf = string | Uint8Array | { digest: Digest };

/** The perfect subtree over 2^level records, the first of which has the index position * 2^level. */
export interface Subtree {
  level: number;
  position: number;
}

/** A hash as 32 Latin-1 characters, which Node makes in about half the time that a Buffer takes. */
export type Digest = string;

const LEAF_PREFIX = Buffer.of(0);
const nodeInput = Buffer.alloc(1 + 2 * HASH_BYTES, 1);

const toBuffer = (digest: Digest): Buffer => Buffer.from(digest, 'latin1');

export function leafDigest(record: Leaf): Digest {
  if (typeof record === 'object' && 'digest' in record) return record.digest;
  return hash('sha256', typeof record === 'string' ? `\0${record}` : Buffer.concat([LEAF_PREFIX, record]), 'binary');
}

function nodeDigest(left: Digest, right: Digest): Digest {
  nodeInput.write(left + right, 1, 'latin1');
  return hash('sha256', nodeInput, 'binary');
}

/** A string is hashed as UTF-8. */
export const leafHash = (record: Leaf): Buffer => toBuffer(leafDigest(record));

export function nodeHash(left: Buffer, right: Buffer): Buffer {
  if (left.length !== HASH_BYTES || right.length !== HASH_BYTES) {
    throw new RangeError(`A hash must have ${HASH_BYTES} bytes.`);
  }
  return toBuffer(nodeDigest(left.toString('latin1'), right.toString('latin1')));
}

/** The root over neighbouring perfect subtrees, given their hashes from the left. */
export function rootOver(hashes: Buffer[]): Buffer {
  if (hashes.length === 0) return hash('sha256', '', 'buffer');
  return hashes.reduceRight((right, left) => nodeHash(left, right));
}

export const isCount = (value: number): boolean => Number.isSafeInteger(value) && value >= 0;

/** The level of the largest perfect subtree that has at most `count` records. */
export function levelWithin(count: number): number {
  let level = 0;
  for (let width = 2; width <= count; width *= 2) level++;
  return level;
}

/** The perfect subtrees, from the left, that make up the node over the records from `start` to before `end`. */
export function subtreesOf(start: number, end: number): Subtree[] {
  if (!isCount(end)) throw new RangeError(`${end} is not the size of a tree.`);
  if (start === end) return [];
  const level = levelWithin(end - start);
  return [{ level, position: start / 2 ** level }, ...subtreesOf(start + 2 ** level, end)];
}

/** The right edge of a tree: all that it takes to append a record and to compute the root. */
export class Frontier {
  private count = 0;
  private digests: Digest[] = [];

  /** Restores a frontier from what `toBytes` gave at that size. */
  static from(size: number, bytes: Buffer): Frontier {
    const subtrees = subtreesOf(0, size);
    if (bytes.length !== subtrees.length * HASH_BYTES) {
      throw new RangeError(
        `A frontier of size ${size} has ${subtrees.length * HASH_BYTES} bytes, not ${bytes.length}.`,
      );
    }
    const frontier = new Frontier();
    frontier.count = size;
    frontier.digests = subtrees.map((_, at) => bytes.toString('latin1', at * HASH_BYTES, (at + 1) * HASH_BYTES));
    return frontier;
  }

  get size(): number {
    return this.count;
  }

  /** `onSubtree` hears of each subtree of `STORED_LEVEL` or above that this record completes, the lowest first. */
  append(record: Leaf, onSubtree?: (level: number, position: number, hash: Buffer) => void): void {
    let digest = leafDigest(record);
    // A subtree at an odd position is a right child, and its sibling is the last one on the edge.
    for (let level = 1, position = this.count; position % 2 === 1; level++) {
      digest = nodeDigest(this.digests.pop() as Digest, digest);
      position = (position - 1) / 2;
      if (level >= STORED_LEVEL) onSubtree?.(level, position, toBuffer(digest));
    }
    this.digests.push(digest);
    this.count++;
  }

  root(): Buffer {
    return rootOver(this.digests.map(toBuffer));
  }

  toBytes(): Buffer {
    return toBuffer(this.digests.join(''));
  }

  clone(): Frontier {
    const copy = new Frontier();
    copy.count = this.count;
    copy.digests = [...this.digests];
    return copy;
  }
}
