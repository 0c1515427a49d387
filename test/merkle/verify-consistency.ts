import { naiveRoot, nodeOf } from './naive-tree.js';

/** An auditor's check that `newer` starts with `older`: RFC 9162, section 2.1.4.2, with none of the server's code. */
export function verifyConsistency(older, newer, path: Buffer[]) {
  if (older.size > newer.size || (older.size === 0 && !older.root.equals(naiveRoot([])))) return false;
  if (older.size === newer.size) return !path.length && older.root.equals(newer.root);
  if (older.size === 0) return !path.length;

  // The places of the two trees' last nodes on the level that the walk has reached.
  let [oldPlace, newPlace] = [older.size - 1, newer.size - 1];
  const rise = () => ([oldPlace, newPlace] = [Math.floor(oldPlace / 2), Math.floor(newPlace / 2)]);
  while (oldPlace % 2) rise();
  const [start, ...siblings] = oldPlace === 0 ? [older.root, ...path] : path;
  if (!start) return false;

  let [oldRoot, newRoot] = [start, start];
  for (const sibling of siblings) {
    if (newPlace === 0) return false;
    if (oldPlace % 2 || oldPlace === newPlace) {
      [oldRoot, newRoot] = [nodeOf(sibling, oldRoot), nodeOf(sibling, newRoot)];
      while (oldPlace && oldPlace % 2 === 0) rise();
    } else newRoot = nodeOf(newRoot, sibling);
    rise();
  }
  return newPlace === 0 && oldRoot.equals(older.root) && newRoot.equals(newer.root);
}
