import { createHash } from 'node:crypto';

// The recursive definitions of RFC 9162, section 2.1, sharing nothing with the code under test.

const sha256 = (...parts: Buffer[]) => createHash('sha256').update(Buffer.concat(parts)).digest();

export const nodeOf = (...children: Buffer[]) => sha256(Buffer.of(1), ...children);

function halves(leaves: Buffer[]) {
  const split = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
  return [leaves.slice(0, split), leaves.slice(split)];
}

export function naiveRoot(leaves: Buffer[]): Buffer {
  if (leaves.length === 0) return sha256();
  if (leaves.length === 1) return sha256(Buffer.of(0), leaves[0]);
  return nodeOf(...halves(leaves).map(naiveRoot));
}

export function naiveInclusion(index: number, leaves: Buffer[]): Buffer[] {
  if (leaves.length === 1) return [];
  const [left, right] = halves(leaves);
  return index < left.length
    ? [...naiveInclusion(index, left), naiveRoot(right)]
    : [...naiveInclusion(index - left.length, right), naiveRoot(left)];
}

export function naiveConsistency(from: number, leaves: Buffer[], isOldRoot = true): Buffer[] {
  if (from === leaves.length) return isOldRoot ? [] : [naiveRoot(leaves)];
  const [left, right] = halves(leaves);
  return from <= left.length
    ? [...naiveConsistency(from, left, isOldRoot), naiveRoot(right)]
    : [...naiveConsistency(from - left.length, right, false), naiveRoot(left)];
}
