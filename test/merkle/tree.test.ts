import { type Plan, planConsistency, planInclusion, planRoot, verifyInclusion } from '../../src/lib/merkle/proofs.js';
import { lookupIn, sourcesOf } from '../../src/lib/merkle/stored.js';
import { Frontier, leafHash, nodeHash, STORED_LEVEL, type Subtree } from '../../src/lib/merkle/tree.js';
import { naiveConsistency, naiveInclusion, naiveRoot } from './naive-tree.js';
import { verifyConsistency } from './verify-consistency.js';

const range = (length: number) => Array.from({ length }, (_, at) => at);
const hex = (hashes: Buffer[]) => hashes.map((hash) => hash.toString('hex'));
const OTHER = leafHash('other');

const leaves = range(70).map((at) => Buffer.from(`récord ${at} 🌳`));
const heads = range(leaves.length + 1).map((size) => ({ size, root: naiveRoot(leaves.slice(0, size)) }));
const stored: (Subtree & { hash: Buffer })[] = [];
const whole = new Frontier();
for (const leaf of leaves) whole.append(leaf, (level, position, hash) => stored.push({ level, position, hash }));

/** Runs a plan as a server does, with nothing at hand but what the plan asked for. */
function run<Result>(plan: Plan<Result>) {
  const { nodes, indexes } = sourcesOf(plan.subtrees);
  const fetched = stored.filter((a) => nodes.some((b) => a.level === b.level && a.position === b.position));
  return plan.assemble(lookupIn(fetched, new Map(indexes.map((index) => [index, leaves[index]]))));
}

const damaged = (path: Buffer[]) => [
  [...path, OTHER],
  ...path.flatMap((hash, at) => [path.with(at, OTHER), path.with(at, hash.subarray(1)), path.toSpliced(at, 1)]),
];

describe('the frontier', () => {
  // The Certificate Transparency vectors, from testonly/constants.go in github.com/transparency-dev/merkle.
  test('gives the published RFC 6962 roots', () => {
    const frontier = new Frontier();
    const roots = [frontier.root()];
    for (const leaf of [
      '',
      '00',
      '10',
      '2021',
      '3031',
      '40414243',
      '5051525354555657',
      '606162636465666768696a6b6c6d6e6f',
    ]) {
      frontier.append(Buffer.from(leaf, 'hex'));
      roots.push(frontier.root());
    }
    expect(hex(roots)).toEqual([
      'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',
      '6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d',
      'fac54203e7cc696cf0dfcb42c92a1d9dbaf70ad9e621f4bd8d98662f00e3c125',
      'aeb6bcfe274b70a14fb067a5e5578264db0fa9b51af5e0ba159158f329e06e77',
      'd37ee418976dd95753c1c73862b9398fa2a2cf9b4ff0fdfe8b30cd95209614b7',
      '4e3bbb1f7b478dcfe71fb631631519a3bca12c9aefca1612bfce4c13a86264d4',
      '76e67dadbcdf1e10e1b74ddc608abd2f98dfb16fbce75277b5232a127f2087ef',
      'ddb89be403809e325750d3d263cd78929c2942b7942a34b77e122c9594a74c8c',
      '5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328',
    ]);
  });

  test('matches the naive tree when fed text and restored from bytes at each size', () => {
    let frontier = new Frontier();
    for (const leaf of leaves) {
      frontier = Frontier.from(frontier.size, frontier.toBytes());
      frontier.append(leaf.toString());
      expect(frontier.root()).toEqual(heads[frontier.size].root);
    }
  });

  test('reports just the subtrees that are stored', () => {
    expect(stored.map(({ level, position }) => `${level}/${position}`).join(' ')).toBe('4/0 4/1 5/0 4/2 4/3 5/1 6/0');
  });

  test('is not changed through its clone', () => {
    const clone = whole.clone();
    clone.append('more');
    expect(clone.root()).toEqual(naiveRoot([...leaves, Buffer.from('more')]));
    expect({ size: whole.size, root: whole.root() }).toEqual(heads.at(-1));
  });

  test('refuses bytes that do not fit the size', () => {
    expect(() => Frontier.from(3, OTHER)).toThrow('has 64 bytes, not 32');
    expect(() => Frontier.from(-1, OTHER)).toThrow('not the size');
  });
});

describe('proofs', () => {
  test('earlier roots match the naive tree', () => {
    for (const { size, root } of heads) expect(run(planRoot(size))).toEqual(root);
  });

  test('every inclusion proof matches the naive tree, and verifies only as it is', () => {
    for (const head of heads) {
      for (const index of range(head.size)) {
        const path = run(planInclusion(index, head.size));
        const leaf = leafHash(leaves[index]);
        expect(hex(path)).toEqual(hex(naiveInclusion(index, leaves.slice(0, head.size))));
        expect(verifyInclusion(leaf, index, path, head)).toBe(true);
        expect([
          verifyInclusion(OTHER, index, path, head),
          ...[-1, 0.5, 1].map((shift) => verifyInclusion(leaf, index + shift, path, head)),
          ...damaged(path).map((bad) => verifyInclusion(leaf, index, bad, head)),
        ]).not.toContain(true);
      }
    }
  });

  test('every consistency proof matches the naive tree, and verifies only as it is', () => {
    for (const newer of heads) {
      for (const older of heads.slice(1, newer.size + 1)) {
        const path = run(planConsistency(older.size, newer.size));
        expect(hex(path)).toEqual(hex(naiveConsistency(older.size, leaves.slice(0, newer.size))));
        expect(verifyConsistency(older, newer, path)).toBe(true);
        expect([
          verifyConsistency({ ...older, root: OTHER }, newer, path),
          verifyConsistency(older, { ...newer, root: OTHER }, path),
          ...damaged(path).map((bad) => verifyConsistency(older, newer, bad)),
        ]).not.toContain(true);
      }
    }
  });

  test('every tree extends the empty one, and none shrinks', () => {
    const falseEmpty = { size: 0, root: OTHER };
    expect(verifyConsistency(heads[0], heads[5], run(planConsistency(0, 5)))).toBe(true);
    expect(verifyConsistency(falseEmpty, heads[5], [])).toBe(false);
    expect(verifyConsistency(heads[0], falseEmpty, [])).toBe(false);
    expect(verifyConsistency(heads[5], heads[4], [])).toBe(false);
  });

  test('what cannot be proved is refused', () => {
    expect(() => planInclusion(5, 5)).toThrow('has no record 5');
    expect(() => planConsistency(6, 5)).toThrow('cannot grow');
    expect(() => planRoot(16).assemble(lookupIn([], new Map()))).toThrow('level 4, position 0 is missing');
    expect(() => planRoot(1).assemble(lookupIn([], new Map()))).toThrow('Record 0 is missing');
  });

  test.each([2 ** 31, 2 ** 32, 2 ** 52, 2 ** 53 - 16])('hold at size %d', (size) => {
    // When all the records are the same, a subtree's hash follows from its level.
    const hashOf = ({ level }: { level: number }): Buffer => {
      if (level === 0) return leafHash('same');
      const child = hashOf({ level: level - 1 });
      return nodeHash(child, child);
    };
    const frontier = Frontier.from(size - 1, Buffer.concat(planRoot(size - 1).subtrees.map(hashOf)));
    const older = { size: frontier.size, root: frontier.root() };
    const ends: number[] = [];
    frontier.append('same', (level, position) => ends.push((position + 1) * 2 ** level));
    const newer = { size: frontier.size, root: frontier.root() };

    expect(new Set(ends)).toEqual(new Set([size]));
    expect(newer).toEqual({ size, root: planRoot(size).assemble(hashOf) });
    expect(verifyConsistency(older, newer, planConsistency(size - 1, size).assemble(hashOf))).toBe(true);
    const inclusion = planInclusion(size - 3, size);
    expect(verifyInclusion(leafHash('same'), size - 3, inclusion.assemble(hashOf), newer)).toBe(true);
    expect(sourcesOf(inclusion.subtrees).indexes).toHaveLength(2 ** STORED_LEVEL - 1);
  });
});
