import { createPrivateKey, createPublicKey, type webcrypto, type KeyObject } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { signJws } from '../../lib/jws/jws.js';
import { newPrivateKey } from '../../lib/jws/keys.js';
import { readPublicKey } from '../../lib/jws/keys.js';

export type KeyAlgorithm = 'ES256' | 'EdDSA' | 'RS256';

/** An agent's key pair. Logging it shows only the public half. */
export class AgentKey {
  readonly algorithm: KeyAlgorithm;
  /** RFC 7638: what the service's owner compares before approving the agent. */
  readonly thumbprint: string;
  readonly publicPem: string;
  readonly #secret: KeyObject;

  private constructor(secret: KeyObject) {
    this.#secret = secret;
    this.publicPem = createPublicKey(secret).export({ format: 'pem', type: 'spki' });
    const { algorithm, thumbprint } = readPublicKey(this.publicPem);
    this.algorithm = algorithm;
    this.thumbprint = thumbprint;
  }

  static generate(algorithm: KeyAlgorithm = 'ES256'): AgentKey {
    return new AgentKey(newPrivateKey(algorithm));
  }

  /** From a private key's text, as PEM or as a JWK. */
  static parse(text: string): AgentKey {
    return new AgentKey(secretIn(text.trim()));
  }

  static async load(path: string): Promise<AgentKey> {
    const text = await readFile(path, 'utf8');
    try {
      return AgentKey.parse(text);
    } catch (cause) {
      throw new Error(`${path}: ${(cause as Error).message}`, { cause });
    }
  }

  /** Loads the key at `path`, which is made first if there is none. */
  static async open(path: string, algorithm?: KeyAlgorithm): Promise<AgentKey> {
    try {
      return await AgentKey.load(path);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
    const key = AgentKey.generate(algorithm);
    await key.save(path);
    return key;
  }

  /** Writes a file that only its owner can read. It never replaces one, since an agent's id is bound to its key. */
  async save(path: string): Promise<void> {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, this.privatePem(), { flag: 'wx', mode: 0o600 });
  }

  /** PKCS #8. */
  privatePem(): string {
    return this.#secret.export({ format: 'pem', type: 'pkcs8' });
  }

  /** Gives a compact JWS. */
  sign(payload: object): string {
    return signJws({ alg: this.algorithm, typ: 'JWT', kid: this.thumbprint }, payload, this.#secret);
  }
}

function secretIn(text: string): KeyObject {
  try {
    return createPrivateKey(
      text.startsWith('{') ? { key: JSON.parse(text) as webcrypto.JsonWebKey, format: 'jwk' } : text,
    );
  } catch {
    // The cause is dropped, since a JSON error quotes the text.
    throw new Error('This is not a private key. Give one as PEM with no passphrase, or as a JWK.');
  }
}
