import type { DataSource } from 'typeorm';
import { Proofs } from '../../server/api/audit/proofs.service.js';
import { ApiKeys } from '../../server/api/keys/api-keys.service.js';
import { Secrets } from '../../server/api/keys/secrets.service.js';
import { SigningKeys } from '../../server/api/keys/signing-keys.service.js';
import { Ledger } from '../../store/ledger/ledger.js';
import { PostgresStore } from '../../store/ledger/postgres-store.js';
import { Records } from '../../server/ledger/records.service.js';
import type { Settings } from '../../platform/config/settings.js';

export interface NewKeys {
  verifierKey: string;
  /** Undefined when `PAT_ADMIN_KEY` is set. */
  adminKey: string | undefined;
}

/** Replaces the keys that a restore ended, as start-up would, so that replicas which are running find them. */
export async function makeNewKeys(dataSource: DataSource, settings: Settings): Promise<NewKeys> {
  const ledger = new Ledger(new PostgresStore(dataSource));
  try {
    const signingKeys = new SigningKeys(ledger, new Secrets(dataSource, settings), settings);
    await signingKeys.onModuleInit();
    const apiKeys = new ApiKeys(ledger, settings);
    await apiKeys.onModuleInit();
    const proofs = new Proofs(ledger, new Records(dataSource), signingKeys, dataSource);
    return { verifierKey: await proofs.verifierKey(), adminKey: apiKeys.generated };
  } finally {
    await ledger.onApplicationShutdown();
  }
}
