import type { EntityManager } from 'typeorm';
import type { SecretEntity } from '../entities/keys.js';
import { unseal } from '../sealing.js';
import { readLocal } from '../../platform/config/data-dir.js';
import type { Settings } from '../../platform/config/settings.js';
import { StartupError } from '../../platform/startup-error.js';

/** The master key, then the one that it replaces. Unlike start-up, this never makes one. */
export function masterKeysIn({ masterKey, previousMasterKey, dataDir }: Settings): Buffer[] {
  const current = masterKey ?? readLocal(dataDir, 'master-key');
  if (current === undefined) {
    throw new StartupError(
      `The store's master key is needed. Set PAT_MASTER_KEY, or put its file master-key in ${dataDir}.`,
    );
  }
  return [current, previousMasterKey].flatMap((text) => (text ? Buffer.from(text, 'base64') : []));
}

/** The one that opens the store's secrets. */
export async function provenMasterKey(manager: EntityManager, settings: Settings): Promise<Buffer> {
  const secrets = await manager.query<SecretEntity[]>('SELECT name, sealed FROM secrets');
  const key = masterKeysIn(settings).find((candidate) => secrets.every((secret) => unseal(secret, candidate)));
  if (!key) throw new StartupError("The master key does not open this store's keys. Set PAT_MASTER_KEY to its own.");
  return key;
}
