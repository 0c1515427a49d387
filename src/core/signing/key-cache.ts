import type { JsonWebKey } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { KeyError, readPublicKey, type PublicKey } from './public-key.js';
import { Refusal } from '../refusal.js';

// Importing a key costs more than checking a signature with it.
const keys = new LRUCache<string, PublicKey>({
  max: 10_000,
  maxSize: 8e6,
  sizeCalculation: (_, text) => text.length + 1,
});

/** The key in a request's member at `pointer`, or a stored one. */
export function publicKeyAt(given: string | JsonWebKey, pointer = ''): PublicKey {
  const text = typeof given === 'string' ? given : JSON.stringify(given);
  let key = keys.get(text);
  if (key) return key;
  try {
    key = readPublicKey(given);
  } catch (error) {
    throw error instanceof KeyError ? Refusal.at(pointer, error.message) : error;
  }
  keys.set(text, key);
  return key;
}
