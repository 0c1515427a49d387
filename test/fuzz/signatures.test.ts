import { generateKeyPairSync } from 'node:crypto';
import { parseCheckpoint, signCheckpoint, verifyCheckpoint } from '../../src/lib/merkle/checkpoint.js';
import { ProofError } from '../../src/lib/merkle/fields.js';
import { formatVerifierKey, noteSigner, parseVerifierKey, signNote, verifyNote } from '../../src/lib/merkle/note.js';
import { verifyReceipt, writeReceipt } from '../../src/lib/merkle/receipt.js';
import { leafHash, nodeHash } from '../../src/lib/merkle/tree.js';
import { Refusal } from '../../src/lib/refusal.js';
import { checkAssertion } from '../../src/domain/tokens/assertion.js';
import { checkClaims } from '../../src/domain/tokens/claims.js';
import { openJws } from '../../src/lib/jws/jws.js';
import { hasSigned, KeyError, readPublicKey } from '../../src/lib/jws/keys.js';
import { Agent } from '../support/agent.js';
import { editedBytes, editedJson, editedLines, editedText, pick } from './edits.js';
import { property } from './reading.js';
import { Editor } from './wire.js';

const agents = ['ES256', 'EdDSA', 'RS256'].map((alg) => new Agent(undefined, { alg }));

describe('a public key is refused, or can check a signature and be read again', () => {
  function read(given) {
    const key = readPublicKey(given);
    expect(hasSigned(key, Buffer.from('text'), Buffer.alloc(64, 7))).toBe(false);
    expect(readPublicKey(key.jwk).thumbprint).toBe(key.thumbprint);
  }
  const keys = { refusal: KeyError, read, runs: 150 };
  const exported = (options) => agents.map(({ publicKey }) => publicKey.export(options));
  property('as PEM', { ...keys, samples: agents.map(({ pem }) => pem), edited: editedLines });
  property('as DER', {
    ...keys,
    samples: exported({ format: 'der', type: 'spki' }),
    edited: (der, edits) => editedBytes(der, edits).toString('base64'),
  });
  property('as a JWK', { ...keys, samples: exported({ format: 'jwk' }), edited: editedJson });
});

describe('a JWS is refused, or gives its claims', () => {
  const [agent] = agents;
  const [issuer, seconds] = ['https://example.com', 1_800_000_000];
  const claims = {
    iss: agent.id,
    sub: agent.id,
    aud: [issuer],
    iat: seconds,
    nbf: seconds,
    exp: seconds + 9,
    jti: 'a',
  };
  const key = readPublicKey(agent.pem);
  const now = seconds * 1000;
  const signed = (part) => (sample, edits) => new Editor(part, edits).jws(agent, 'claims', sample);
  const jws = { samples: [claims], refusal: Refusal, runs: 100 };

  const whole = new Editor().jws(agent, 'claims', claims);
  property('with its text edited', {
    ...jws,
    samples: [whole],
    edited: editedText,
    read: (text) => expect(openJws(text, key).payload).toEqual(claims),
  });
  property('with its header edited and signed', {
    ...jws,
    edited: signed('JWS header'),
    read: (text) => openJws(text, key),
  });
  property('as a client assertion', {
    ...jws,
    edited: signed('claims'),
    read: (text) => checkAssertion(openJws(text, key).payload, agent.id, [issuer], now),
  });
  property('as a signed policy', {
    ...jws,
    samples: [{ ...claims, purpose: 'research' }],
    edited: signed('claims'),
    read: (text) => checkClaims(openJws(text, key).payload, { agentId: agent.id, issuer, now, freshNonce: false }),
  });
});

describe('a proof is refused, or says what was signed', () => {
  const signer = noteSigner('example.com/ledger', generateKeyPairSync('ed25519').privateKey);
  const [first, second] = ['first', 'second'].map((record) => leafHash(record));
  const head = { size: 2, root: nodeHash(first, second) };
  const checkpoint = signCheckpoint(head, signer);
  const proofs = {
    refusal: ProofError,
    edited: (text, edits) => pick([editedLines, editedText], edits[0]?.offset ?? 0)(text, edits),
    runs: 150,
  };
  property('a verifier key', {
    ...proofs,
    samples: [formatVerifierKey(signer)],
    read: (text) => expect(formatVerifierKey(parseVerifierKey(text))).toBe(formatVerifierKey(signer)),
  });
  property('a note', {
    ...proofs,
    samples: [signNote('Some text.\n', signer)],
    read: (text) => expect(verifyNote(text, signer)).toBe('Some text.\n'),
  });
  property('a checkpoint', {
    ...proofs,
    samples: [checkpoint],
    read: (text) => parseCheckpoint(text) && expect(verifyCheckpoint(text, signer)).toMatchObject(head),
  });
  property('a receipt', {
    ...proofs,
    samples: [writeReceipt({ index: 1, path: [first], checkpoint, extra: Buffer.from('more') })],
    read: (text) => expect(verifyReceipt(text, 'second', signer)).toMatchObject({ index: 1, checkpoint: head }),
  });
});
