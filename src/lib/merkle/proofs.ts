import { HASH_BYTES, isCount, levelWithin, nodeHash, rootOver, type Subtree, subtreesOf } from './tree.js';

// Inclusion and consistency proofs: RFC 9162, sections 2.1.3 and 2.1.4.

export type HashLookup = (subtree: Subtree) => Buffer;

/** Work in two steps, so that all the hashes can be fetched at once. */
export interface Plan<Result> {
  subtrees: Subtree[];
  assemble(hashOf: HashLookup): Result;
}

export interface TreeHead {
  size: number;
  root: Buffer;
}

/** The node over the records from `start` to before `end`. */
interface Span {
  start: number;
  end: number;
}

/** Walks from the root towards a record until `isLast` holds, and lists the siblings met, the lowest first. */
function descend(index: number, size: number, isLast: (node: Span) => boolean): { node: Span; siblings: Span[] } {
  let node = { start: 0, end: size };
  const siblings: Span[] = [];
  while (!isLast(node)) {
    const split = node.start + 2 ** levelWithin(node.end - node.start - 1);
    const left = { start: node.start, end: split };
    const right = { start: split, end: node.end };
    siblings.unshift(index < split ? right : left);
    node = index < split ? left : right;
  }
  return { node, siblings };
}

const isIndexIn = (index: number, size: number): boolean => isCount(index) && isCount(size) && index < size;

const isGrowth = (from: number, to: number): boolean => isCount(from) && isCount(to) && from <= to;

function inclusionSpans(index: number, size: number): Span[] {
  return descend(index, size, ({ start, end }) => end - start === 1).siblings;
}

/** The path from the highest node that ends where the old tree does. If it is the old root, the verifier has it. */
function consistencySpans(from: number, to: number): Span[] {
  if (from === 0) return [];
  const { node, siblings } = descend(from - 1, to, ({ end }) => end === from);
  return node.start === 0 ? siblings : [node, ...siblings];
}

function planPath(spans: Span[]): Plan<Buffer[]> {
  const nodes = spans.map(({ start, end }) => subtreesOf(start, end));
  return {
    subtrees: nodes.flat(),
    assemble: (hashOf) => nodes.map((subtrees) => rootOver(subtrees.map((subtree) => hashOf(subtree)))),
  };
}

/** The root that the tree had at `size`. */
export function planRoot(size: number): Plan<Buffer> {
  const subtrees = subtreesOf(0, size);
  return { subtrees, assemble: (hashOf) => rootOver(subtrees.map((subtree) => hashOf(subtree))) };
}

export function planInclusion(index: number, size: number): Plan<Buffer[]> {
  if (!isIndexIn(index, size)) throw new RangeError(`A tree of size ${size} has no record ${index}.`);
  return planPath(inclusionSpans(index, size));
}

export function planConsistency(from: number, to: number): Plan<Buffer[]> {
  if (!isGrowth(from, to)) throw new RangeError(`A tree cannot grow from size ${from} to size ${to}.`);
  return planPath(consistencySpans(from, to));
}

/** Gives each hash of a path its place in the tree, or nothing if the path has the wrong shape. */
function place(path: Buffer[], spans: Span[]): (Span & { hash: Buffer })[] | undefined {
  if (path.length !== spans.length || path.some((hash) => hash.length !== HASH_BYTES)) return undefined;
  return spans.map((span, at) => ({ ...span, hash: path[at] as Buffer }));
}

/** Hashes upwards from a node that holds the record at `index`. */
function climb(from: Buffer, index: number, siblings: (Span & { hash: Buffer })[]): Buffer {
  return siblings.reduce((node, { end, hash }) => (end <= index ? nodeHash(hash, node) : nodeHash(node, hash)), from);
}

/** Whether `leaf`, which is the `leafHash` of a record, stands at `index` in the tree. */
export function verifyInclusion(leaf: Buffer, index: number, path: Buffer[], tree: TreeHead): boolean {
  if (!isIndexIn(index, tree.size) || leaf.length !== HASH_BYTES) return false;
  const siblings = place(path, inclusionSpans(index, tree.size));
  return siblings !== undefined && climb(leaf, index, siblings).equals(tree.root);
}
