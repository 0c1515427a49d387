import { Injectable, type OnModuleInit } from '@nestjs/common';
import { CONFIGURED_KEY } from '../../../domain/kernel/record.js';
import type { ApiKeyRole, ApiKeyRow } from '../../../domain/kernel/rows.js';
import type { State, Transaction } from '../../../domain/kernel/state.js';
import { digestOf } from '../../../lib/digest.js';
import { Refusal } from '../../../lib/refusal.js';
import { writeLocal } from '../../../platform/config/data-dir.js';
import { Settings } from '../../../platform/config/settings.js';
import { log } from '../../../platform/log.js';
import { randomId } from '../../../platform/random-id.js';
import { messageOf } from '../../../platform/startup-error.js';
import { batched } from '../../../store/database/batches.js';
import { Ledger } from '../../../store/ledger/ledger.js';

/** The API key behind a request. */
export type Caller = Pick<ApiKeyRow, 'id' | 'name' | 'role' | 'digest'>;

type KnownKey = Caller & { revoked_record?: number };

const newKey = (): string => `pak_${randomId(32)}`;

@Injectable()
export class ApiKeys implements OnModuleInit {
  /** The admin key that this start generated, to be shown once. */
  generated: string | undefined;
  private readonly configured: Caller | undefined;
  private readonly seen = new Map<string, Caller>();
  /** Anyone can send a key, so concurrent lookups share one ledger command. */
  private readonly lookUp = batched(
    (digests: string[]) => this.ledger.run(({ state }) => digests.map((digest) => this.find(state, digest))),
    Infinity,
  );

  constructor(
    private readonly ledger: Ledger,
    private readonly settings: Settings,
  ) {
    const { adminKey } = settings;
    if (adminKey)
      this.configured = { id: CONFIGURED_KEY, name: CONFIGURED_KEY, role: 'admin', digest: digestOf(adminKey) };
  }

  async onModuleInit(): Promise<void> {
    if (this.configured) return;
    const key = newKey();
    const made = await this.ledger.run(
      (tx) => !liveAdmins(tx.state).length && add(tx, key, 'First admin key', 'admin'),
    );
    if (!made) return;
    this.generated = key;
    try {
      writeLocal(this.settings.dataDir, 'admin-key', key);
    } catch (error) {
      // The key is in the ledger now, so failing here would lose the one chance to show it.
      log.warn(`The admin key could not be kept in a file, so copy it now: ${messageOf(error)}`);
    }
  }

  /** Checks a key against the ledger as it stands now. */
  async identify(key: string): Promise<Caller> {
    const caller = this.accept(await this.lookUp(digestOf(key)));
    this.seen.set(key, caller);
    return caller;
  }

  /** A key that was good when last seen. The command that acts for it must still `confirm` it. */
  recognise(key: string): Caller | undefined {
    return this.seen.get(key);
  }

  confirm(state: State, digest: string): Caller {
    return this.accept(this.find(state, digest));
  }

  private find(state: State, digest: string): KnownKey | undefined {
    return digest === this.configured?.digest ? this.configured : state.apiKeys.of().get(digest);
  }

  private accept(key: KnownKey | undefined): Caller {
    if (key && !key.revoked_record) return key;
    if (key) for (const [text, caller] of this.seen) if (caller.digest === key.digest) this.seen.delete(text);
    throw new Refusal('unauthenticated', key ? 'This API key was revoked.' : 'This is not an API key of this server.');
  }

  async create(name: string, role: ApiKeyRole, by: string): Promise<{ row: ApiKeyRow; key: string }> {
    const key = newKey();
    return { row: await this.ledger.run((tx) => add(tx, key, name, role, by)), key };
  }

  revoke(id: string, by: string): Promise<void> {
    return this.ledger.run((tx) => {
      const key = [...tx.state.apiKeys.of().values()].find((row) => row.id === id);
      if (!key) throw new Refusal('not_found', `There is no API key "${id}".`);
      if (key.revoked_record) return;
      if (key.role === 'admin' && !this.configured && liveAdmins(tx.state).length === 1) {
        throw new Refusal('conflict', 'This is the only admin key. Make another one first.');
      }
      tx.append({ kind: 'api_key', by, id, name: key.name, role: key.role, digest: key.digest, revoked: true });
    });
  }
}

function add(tx: Transaction, key: string, name: string, role: ApiKeyRole, by?: string): ApiKeyRow {
  const { id, digest } = tx.append({ kind: 'api_key', by, id: randomId(9), name, role, digest: digestOf(key) });
  return { id, digest, name, role, created_at: tx.now, revoked_record: 0 };
}

const liveAdmins = (state: State): ApiKeyRow[] =>
  [...state.apiKeys.of().values()].filter(({ role, revoked_record }) => role === 'admin' && !revoked_record);
