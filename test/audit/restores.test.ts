import { readdirSync, readFileSync } from 'node:fs';
import { stubIn } from '../../src/domain/audit/export-format.js';
import { Integrity } from '../../src/domain/audit/integrity.js';
import { Replay } from '../../src/domain/audit/replay.js';
import { Frontier, leafDigest } from '../../src/lib/merkle/tree.js';
import { linkTo } from '../../src/domain/kernel/record.js';

// An operator holds the checkpoint key, so each forgery here is well linked and has its own root.
const folder = `test/fixtures/stores/${readdirSync('test/fixtures/stores')[0]}`;
const [lines, archived] = ['ledger', 'archive'].map((name) =>
  readFileSync(`${folder}/${name}.jsonl`, 'utf8').split('\n'),
);
const records = lines.slice(0, -2).map((line, index) => JSON.parse(stubIn(line) ? archived[index] : line));
const at = records.findIndex(({ kind }) => kind === 'restore');
const restore = records[at];
const placeOf = (wanted) => records.findLastIndex(({ kind }) => kind === wanted);

async function audit(forged, origin = restore.origin) {
  const [tree, bodies] = [new Frontier(), []];
  for (const [index, record] of forged.entries()) {
    bodies.push(JSON.stringify({ ...record, index, prev: index ? linkTo(leafDigest(bodies.at(-1))) : undefined }));
    tree.append(bodies.at(-1));
  }
  const integrity = new Integrity({ origin, size: tree.size, root: tree.root(), extensions: [] }, undefined);
  for (const body of bodies) integrity.accept(body, body);
  integrity.finish();
  const replay = new Replay(origin, { has: () => true }, { number: 0, of: 1 });
  await replay.forEach(bodies, (body) => replay.step(body));
  return replay.restores;
}

const citing = (change) => records.with(at, { ...restore, from: { ...restore.from, ...change } });

test('a restore that cites the records before it passes', async () => {
  expect(await audit(records)).toEqual([restore]);
});

test.each([
  ['another root', citing({ root: Buffer.alloc(32).toString('base64') }), 'altered'],
  ['another size', citing({ size: at + 1 }), 'decided_wrongly'],
  ['another origin', citing({ origin: 'example.com/ledger' }), 'decided_wrongly'],
  ['another time', citing({ time: restore.time }), 'decided_wrongly'],
])('a restore that cites %s is found', async (_, forged, kind) => {
  await expect(audit(forged)).rejects.toMatchObject({ kind, record: at });
});

test('a restore can be left out of neither the records nor the origin', async () => {
  await expect(audit(records.toSpliced(at, 1))).rejects.toMatchObject({ kind: 'altered', record: at });
  await expect(audit(records, restore.from.origin)).rejects.toMatchObject({ kind: 'decided_wrongly', record: at });
});

test('an agreement before the resumption, or a token under an agreement that the restore ended, is found', async () => {
  await expect(audit(records.toSpliced(placeOf('resumption'), 1))).rejects.toThrow(/until its owner resumes/);
  const agreement = records.findIndex(({ kind }) => kind === 'agreement');
  const revived = records.with(placeOf('token'), { ...records[placeOf('token')], agreement });
  await expect(audit(revived.toSpliced(placeOf('agreement'), 1))).rejects.toThrow(/no such standing agreement/);
});
