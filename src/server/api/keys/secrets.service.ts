import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DataSource, type Repository } from 'typeorm';
import { readLocal, writeLocal } from '../../../platform/config/data-dir.js';
import { Settings } from '../../../platform/config/settings.js';
import { unavailable } from '../../../platform/outage.js';
import { endIfFrozen } from '../../../store/database/time.js';
import { log } from '../../../platform/log.js';
import { StartupError } from '../../../platform/startup-error.js';
import { SecretEntity } from '../../../store/entities/keys.js';
import { seal, unseal } from '../../../store/sealing.js';

const WRONG_KEY =
  'The master key does not open the stored keys. Set PAT_MASTER_KEY to the one that this store last ran with, ' +
  'or, to replace that one, give it as PAT_PREVIOUS_MASTER_KEY.';

/** Private keys and the nonce secret, encrypted at rest under the master key. */
@Injectable()
export class Secrets {
  private masterKey?: Promise<Buffer>;

  constructor(
    private readonly dataSource: DataSource,
    private readonly settings: Settings,
  ) {}

  async read(name: string): Promise<Buffer> {
    const key = await this.master();
    return opened(await this.dataSource.getRepository(SecretEntity).findOneByOrFail({ name }), key);
  }

  /** The secret of this name, made now if there is none. Replicas that race all get the one that was stored first. */
  async readOrMake(name: string, make: () => Buffer): Promise<Buffer> {
    const key = await this.master();
    return this.exclusively(async (rows, stored) => {
      const found = stored.find((secret) => secret.name === name);
      if (found) return opened(found, key);
      // A replica that still has a replaced master key must not seal anything under it.
      if (stored[0]) opened(stored[0], key);
      const secret = make();
      await rows.insert(seal(name, secret, key));
      return secret;
    });
  }

  private master(): Promise<Buffer> {
    return (this.masterKey ??= this.exclusively(async (rows, stored) => {
      const key = Buffer.from(this.masterKeyText(stored.length > 0), 'base64');
      const previous = Buffer.from(this.settings.previousMasterKey ?? '', 'base64');
      const stale = stored.filter((secret) => !unseal(secret, key));
      for (const secret of stale) {
        const bytes = unseal(secret, previous);
        if (!bytes) throw new StartupError(WRONG_KEY);
        await rows.update(secret.name, seal(secret.name, bytes, key));
      }
      if (stale.length) log.info('The stored keys are now under the new master key. Unset PAT_PREVIOUS_MASTER_KEY.');
      return key;
    }));
  }

  private masterKeyText(hasSecrets: boolean): string {
    const { masterKey, dataDir } = this.settings;
    const text = masterKey ?? readLocal(dataDir, 'master-key');
    if (text !== undefined) return text;
    if (hasSecrets) {
      throw new StartupError(`The file master-key is missing from ${dataDir}. Restore it, or set PAT_MASTER_KEY.`);
    }
    const made = randomBytes(32).toString('base64');
    writeLocal(dataDir, 'master-key', made);
    return made;
  }

  private exclusively<Result>(
    work: (rows: Repository<SecretEntity>, stored: SecretEntity[]) => Promise<Result>,
  ): Promise<Result> {
    return this.dataSource.transaction(async (manager) => {
      await manager.query(`${endIfFrozen(10)}; LOCK secrets IN EXCLUSIVE MODE`);
      const rows = manager.getRepository(SecretEntity);
      return work(rows, await rows.find());
    });
  }
}

/** The master key opened every secret at start-up, so only a rotation by another replica makes this fail. */
function opened(secret: SecretEntity, masterKey: Buffer): Buffer {
  const bytes = unseal(secret, masterKey);
  if (bytes) return bytes;
  const message = 'The master key was replaced. Its operator must restart this replica with the new one.';
  log.warn(message);
  throw unavailable(message);
}
