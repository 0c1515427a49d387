import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DataSource, type Repository } from 'typeorm';
import { readLocal, writeLocal } from '../platform/config/data-dir.js';
import { Settings } from '../platform/config/settings.js';
import { StartupError } from '../platform/startup-error.js';
import { Secret } from './keys.entities.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const HEADER_BYTES = NONCE_BYTES + 16;

/** Private keys and the nonce secret, encrypted at rest under the master key. */
@Injectable()
export class Secrets {
  private readonly rows: Repository<Secret>;
  private masterKey?: Promise<Buffer>;

  constructor(
    dataSource: DataSource,
    private readonly settings: Settings,
  ) {
    this.rows = dataSource.getRepository(Secret);
  }

  async read(name: string): Promise<Buffer> {
    return unseal(await this.rows.findOneByOrFail({ name }), await this.master());
  }

  /** The secret of this name, made now if there is none. Replicas that race all get the one that was stored first. */
  async readOrMake(name: string, make: () => Buffer): Promise<Buffer> {
    if (!(await this.rows.existsBy({ name }))) {
      await this.rows
        .createQueryBuilder()
        .insert()
        .values(seal(name, make(), await this.master()))
        .orIgnore()
        .execute();
    }
    return this.read(name);
  }

  private master(): Promise<Buffer> {
    return (this.masterKey ??= this.findMasterKey());
  }

  private async findMasterKey(): Promise<Buffer> {
    const { masterKey, dataDir } = this.settings;
    const [sample] = await this.rows.find({ take: 1 });
    let text = masterKey ?? readLocal(dataDir, 'master-key');
    if (text === undefined) {
      if (sample)
        throw new StartupError(`The file master-key is missing from ${dataDir}. Restore it, or set PAT_MASTER_KEY.`);
      writeLocal(dataDir, 'master-key', (text = randomBytes(32).toString('base64')));
    }
    const key = Buffer.from(text, 'base64');
    // Proved on a stored secret first, so that a wrong key never seals a new one.
    if (sample) unseal(sample, key);
    return key;
  }
}

function seal(name: string, secret: Buffer, masterKey: Buffer): Secret {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, masterKey, nonce).setAAD(Buffer.from(name));
  const ciphertext = Buffer.concat([cipher.update(secret), cipher.final()]);
  return Object.assign(new Secret(), { name, sealed: Buffer.concat([nonce, cipher.getAuthTag(), ciphertext]) });
}

function unseal({ name, sealed }: Secret, masterKey: Buffer): Buffer {
  try {
    const decipher = createDecipheriv(CIPHER, masterKey, sealed.subarray(0, NONCE_BYTES));
    decipher.setAAD(Buffer.from(name)).setAuthTag(sealed.subarray(NONCE_BYTES, HEADER_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(HEADER_BYTES)), decipher.final()]);
  } catch {
    throw new StartupError(
      'The master key does not open the stored keys. Set PAT_MASTER_KEY to the one this store was made with.',
    );
  }
}
