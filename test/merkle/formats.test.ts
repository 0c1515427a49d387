import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { parseCheckpoint, signCheckpoint, verifyCheckpoint } from '../../src/lib/merkle/checkpoint.js';
import { formatVerifierKey, noteSigner, parseVerifierKey, signNote, verifyNote } from '../../src/lib/merkle/note.js';
import { parseReceipt, verifyReceipt, writeReceipt } from '../../src/lib/merkle/receipt.js';
import { naiveInclusion, naiveRoot } from './naive-tree.js';

const newSigner = (name: string) => noteSigner(name, generateKeyPairSync('ed25519').privateKey);

describe('signed notes', () => {
  // The example in the documentation of golang.org/x/mod/sumdb/note.
  const KEY = 'PeterNeumann+c74f20a3+ARpc2QcUPDhMQegwxbzhKqiBfsVkmqq/LDE4izWy10TW';
  const SEED = Buffer.from('AYEKFALVFGyNhPJEMzD1QIDr+Y7hfZx09iUvxdXHKDFz', 'base64').subarray(1);
  const TEXT = "If you think cryptography is the answer to your problem,\nthen you don't know what your problem is.\n";
  const SIGNATURE =
    '— PeterNeumann x08go/ZJkuBS9UG/SffcvIAQxVBtiFupLLr8pAcElZInNIuGUgYN1FFYC2pZSNXgKvqfqdngotpRZb6KE6RyyBwJnAM=\n';
  const NOTE = `${TEXT}\n${SIGNATURE}`;
  const verifier = parseVerifierKey(KEY);

  test('the published key and note are reproduced and verified', () => {
    const pkcs8 = Buffer.concat([Buffer.from('302e020100300506032b657004220420', 'hex'), SEED]);
    const signer = noteSigner('PeterNeumann', createPrivateKey({ key: pkcs8, format: 'der', type: 'pkcs8' }));
    expect(formatVerifierKey(signer)).toBe(KEY);
    expect(signNote(TEXT, signer)).toBe(NOTE);
    expect(verifyNote(NOTE, verifier)).toBe(TEXT);
  });

  test('a signature by another key is ignored, even under the same name', () => {
    const byOther = signNote(TEXT, newSigner('PeterNeumann'));
    expect(verifyNote(byOther + SIGNATURE, verifier)).toBe(TEXT);
    expect(() => verifyNote(byOther, verifier)).toThrow('no signature by the key PeterNeumann+c74f20a3');
  });

  test('a text may hold empty lines, and a key plus signs', () => {
    for (const signer of Array.from({ length: 30 }, () => newSigner('log.example'))) {
      expect(verifyNote(signNote('a\n\nb\n', signer), parseVerifierKey(formatVerifierKey(signer)))).toBe('a\n\nb\n');
    }
  });

  test.each([
    ['does not match the text', NOTE.replace('answer', 'question')],
    ['does not match the text', NOTE + SIGNATURE.replace('ZJku', 'ZJkv')],
    ['has no signature', TEXT],
    ['must end with a newline', NOTE.trim()],
    ['no control', `\t${NOTE}`],
    ['em dash', NOTE.replace('—', '-')],
    ['not standard base64', NOTE.replaceAll('/', '_')],
    ['more than 100', NOTE + SIGNATURE.repeat(100)],
  ])('a bad note is refused: %s', (message, note) => {
    expect(() => verifyNote(note, verifier)).toThrow(message);
  });

  test.each([
    ['name+id+key', 'PeterNeumann'],
    ['does not match its name', KEY.replace('Peter', 'Petra')],
    ['not an Ed25519 key', KEY.slice(0, -4)],
    ['hold a space', KEY.replace('Peter', 'Peter ')],
  ])('a bad verifier key is refused: %s', (message, key) => {
    expect(() => parseVerifierKey(key)).toThrow(message);
  });
});

describe('checkpoints and receipts', () => {
  const signer = newSigner('log.example/a');
  const leaves = ['a', 'b', 'c'].map((text) => Buffer.from(text));
  const head = { size: 3, root: naiveRoot(leaves) };
  const root = head.root.toString('base64');
  const checkpoint = signCheckpoint(head, signer);
  const path = naiveInclusion(2, leaves);
  const receipt = writeReceipt({ index: 2, path, checkpoint });
  const expected = { ...head, origin: 'log.example/a', extensions: [] };

  test('are laid out as specified', () => {
    expect(checkpoint).toBe(signNote(`log.example/a\n3\n${root}\n`, signer));
    expect(receipt).toBe(`c2sp.org/tlog-proof@v1\nindex 2\n${path[0].toString('base64')}\n\n${checkpoint}`);
  });

  test.each([
    ['as served', (text: string) => text],
    ['with no last newline', (text: string) => text.trim()],
    ['as saved on Windows', (text: string) => `\uFEFF${text}\n`.replaceAll('\n', '\r\n')],
  ])('verify %s', (_, save) => {
    expect(verifyCheckpoint(save(checkpoint), signer)).toEqual(expected);
    expect(verifyReceipt(save(receipt), 'c', signer)).toEqual({ index: 2, checkpoint: expected });
  });

  test('extension lines, extra data and an empty path are read', () => {
    const extended = signNote(`log.example/a\n3\n${root}\nmore\n`, signer);
    expect(verifyCheckpoint(extended, signer).extensions).toEqual(['more']);
    expect(parseCheckpoint(extended)).toEqual({ ...expected, extensions: ['more'] });
    const withExtra = { index: 0, path: [], checkpoint, extra: Buffer.from('hello') };
    expect(writeReceipt(withExtra)).toContain('@v1\nextra aGVsbG8=\nindex 0\n\n');
    expect(parseReceipt(writeReceipt(withExtra))).toEqual(withExtra);
  });

  test.each([
    ['is of the log log.example/b', `log.example/b\n3\n${root}\n`],
    ['no leading zero', `log.example/a\n03\n${root}\n`],
    ['below 2^53', `log.example/a\n9007199254740993\n${root}\n`],
    ['has 3 bytes', 'log.example/a\n3\nAAAA\n'],
    ['must have an origin', 'log.example/a\n3\n'],
    ['no empty line', `log.example/a\n3\n${root}\n\nmore\n`],
  ])('a bad checkpoint is refused although it is signed: %s', (message, text) => {
    expect(() => verifyCheckpoint(signNote(text, signer), signer)).toThrow(message);
  });

  test.each([
    ['does not prove', receipt, 'b'],
    ['does not prove', receipt.replace('index 2', 'index 1'), 'c'],
    ['does not match the text', receipt.replace('\n3\n', '\n4\n'), 'c'],
    ['must start with', receipt.replace('@v1', '@v2'), 'c'],
    ['no index line', receipt.replace('index 2\n', ''), 'c'],
    ['no checkpoint', receipt.replace(checkpoint, ''), 'c'],
  ])('a bad receipt is refused: %s', (message, text, record) => {
    expect(() => verifyReceipt(text, record, signer)).toThrow(message);
  });
});
