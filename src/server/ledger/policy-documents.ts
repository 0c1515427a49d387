import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DataSource } from 'typeorm';
import { Refusal } from '../../lib/refusal.js';
import { Signable } from '../../lib/odrl/signable.js';
import type { FindDocument } from '../../domain/kernel/stored-policy.js';
import { takeTurn } from '../../platform/fairness/turns.js';

const CACHE_BYTES = 32 * 2 ** 20;

export interface PublishedText {
  /** Exactly as published. */
  bytes: Buffer;
  /** As it is served for signing: before the nonce, and after it. */
  halves: [Buffer, Buffer];
}

/** The texts of published policies. Serving one compiles nothing. */
@Injectable()
export class PolicyDocuments {
  private readonly cache = new LRUCache<string, PublishedText>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes }) => 2 * bytes.length + 1000,
    // A text that is dropped while it is being read still reaches those who asked for it.
    ignoreFetchAbort: true,
    fetchMethod: (digest) => this.read(digest),
  });

  constructor(private readonly dataSource: DataSource) {}

  find(digest: string): Promise<PublishedText | undefined> {
    return this.cache.fetch(digest);
  }

  async require(digest: string): Promise<PublishedText> {
    const found = await this.find(digest);
    if (!found) throw new Refusal('policy_not_found', 'No published policy has this digest.');
    return found;
  }

  readonly textOf: FindDocument = async (digest) => (await this.find(digest))?.bytes.toString();

  private async read(digest: string): Promise<PublishedText | undefined> {
    const [row] = await this.dataSource.query<{ text: string }[]>(
      'SELECT text FROM policy_documents WHERE digest = $1',
      [digest],
    );
    if (!row) return undefined;
    await takeTurn();
    const [before, after] = new Signable(row.text).halves();
    return { bytes: Buffer.from(row.text), halves: [Buffer.from(before), Buffer.from(after)] };
  }
}
