import { generateKeyPairSync, type KeyObject } from 'node:crypto';
import type { Algorithm } from './public-key.js';

const GENERATORS: Record<Algorithm, () => { privateKey: KeyObject }> = {
  ES256: () => generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  RS256: () => generateKeyPairSync('rsa', { modulusLength: 2048 }),
  EdDSA: () => generateKeyPairSync('ed25519'),
};

export const newPrivateKey = (algorithm: Algorithm): KeyObject => GENERATORS[algorithm]().privateKey;
