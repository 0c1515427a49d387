import { createPublicKey, hash, type KeyObject, sign, verify } from 'node:crypto';
import { ProofError, readBase64 } from './fields.js';

// Signed notes with Ed25519: https://c2sp.org/signed-note

const ED25519 = 0x01;
const PUBLIC_KEY_BYTES = 32;
const KEY_ID_BYTES = 4;
const MAX_SIGNATURES = 100;
/** What stands before an Ed25519 key's bytes in DER: RFC 8410, section 4. */
const SPKI_PREFIX = Buffer.from('302a300506032b6570032100', 'hex');

const KEY_NAME = /^[^\p{White_Space}\p{Cc}\p{Cs}+]+$/u;
const VERIFIER_KEY = /^([^+]+)\+([0-9a-f]{8})\+(.+)$/i;
const SIGNATURE_LINE = /^— (\S+) (\S+)$/;
// eslint-disable-next-line no-control-regex -- these are the characters that the format forbids
const FORBIDDEN_CHARACTER = /[\x00-\x09\x0b-\x1f\p{Cs}]/u;

export interface NoteVerifier {
  name: string;
  id: Buffer;
  publicKey: KeyObject;
}

export interface NoteSigner extends NoteVerifier {
  privateKey: KeyObject;
}

export interface Note {
  /** What is signed, with its last newline. */
  text: string;
  signatures: { name: string; id: Buffer; signature: Buffer }[];
}

function typedBytesOf(publicKey: KeyObject): Buffer {
  const der = publicKey.export({ type: 'spki', format: 'der' });
  return Buffer.concat([Buffer.of(ED25519), der.subarray(-PUBLIC_KEY_BYTES)]);
}

export function noteVerifier(name: string, publicKey: KeyObject): NoteVerifier {
  if (!KEY_NAME.test(name)) throw new ProofError('A key’s name must not be empty, or hold a space or a plus sign.');
  if (publicKey.asymmetricKeyType !== 'ed25519') throw new ProofError('A note is signed with an Ed25519 key.');
  const digest = hash('sha256', Buffer.concat([Buffer.from(`${name}\n`), typedBytesOf(publicKey)]), 'buffer');
  return { name, id: digest.subarray(0, KEY_ID_BYTES), publicKey };
}

export function noteSigner(name: string, privateKey: KeyObject): NoteSigner {
  return { ...noteVerifier(name, createPublicKey(privateKey)), privateKey };
}

const labelOf = ({ name, id }: NoteVerifier): string => `${name}+${id.toString('hex')}`;

export function formatVerifierKey(verifier: NoteVerifier): string {
  return `${labelOf(verifier)}+${typedBytesOf(verifier.publicKey).toString('base64')}`;
}

export function parseVerifierKey(text: string): NoteVerifier {
  const [, name, id, key] = VERIFIER_KEY.exec(text.trim()) ?? [];
  if (!name || !id || !key)
    throw new ProofError('A verifier key has the form name+id+key, with an id of 8 hex digits.');
  const bytes = readBase64(key, 'The last part of the verifier key');
  if (bytes[0] !== ED25519 || bytes.length !== 1 + PUBLIC_KEY_BYTES) {
    throw new ProofError('The verifier key is not an Ed25519 key.');
  }
  const der = Buffer.concat([SPKI_PREFIX, bytes.subarray(1)]);
  const verifier = noteVerifier(name, createPublicKey({ key: der, format: 'der', type: 'spki' }));
  if (!verifier.id.equals(Buffer.from(id, 'hex'))) {
    throw new ProofError('The verifier key’s id does not match its name and key. Copy the key again.');
  }
  return verifier;
}

function assertNoteText(text: string): void {
  if (FORBIDDEN_CHARACTER.test(text)) throw new ProofError('A note must be Unicode with no control but the newline.');
  if (!text.endsWith('\n')) throw new ProofError('A note must end with a newline.');
}

export function signNote(text: string, signer: NoteSigner): string {
  assertNoteText(text);
  const signature = sign(null, Buffer.from(text), signer.privateKey);
  return `${text}\n— ${signer.name} ${Buffer.concat([signer.id, signature]).toString('base64')}\n`;
}

function parseSignature(line: string): Note['signatures'][number] {
  const [, name = '', encoded = ''] = SIGNATURE_LINE.exec(line) ?? [];
  const bytes = readBase64(encoded, 'A signature');
  if (!KEY_NAME.test(name) || bytes.length <= KEY_ID_BYTES) {
    throw new ProofError('A signature line must have an em dash, a key name and a signature.');
  }
  return { name, id: bytes.subarray(0, KEY_ID_BYTES), signature: bytes.subarray(KEY_ID_BYTES) };
}

/** Splits a note, and verifies nothing. */
export function parseNote(note: string): Note {
  assertNoteText(note);
  const gap = note.lastIndexOf('\n\n');
  if (gap < 0) throw new ProofError('The note has no signature: an empty line and a signature must follow its text.');
  const lines = note.slice(gap + 2, -1).split('\n', MAX_SIGNATURES + 1);
  if (lines.length > MAX_SIGNATURES) throw new ProofError(`The note has more than ${MAX_SIGNATURES} signatures.`);
  return { text: note.slice(0, gap + 1), signatures: lines.map(parseSignature) };
}

/** Returns the text of a note that `verifier` signed. Signatures by other keys are ignored. */
export function verifyNote(note: string, verifier: NoteVerifier): string {
  const { text, signatures } = parseNote(note);
  const known = signatures.filter(({ name, id }) => name === verifier.name && id.equals(verifier.id));
  if (known.length === 0) throw new ProofError(`There is no signature by the key ${labelOf(verifier)}.`);
  if (!known.every(({ signature }) => verify(null, Buffer.from(text), verifier.publicKey, signature))) {
    throw new ProofError(`The signature by the key ${labelOf(verifier)} does not match the text.`);
  }
  return text;
}
