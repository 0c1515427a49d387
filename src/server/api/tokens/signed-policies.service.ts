import { Injectable } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { DataSource } from 'typeorm';
import { isCompactJws } from '../../../lib/jws/jws.js';
import type { PublicKey } from '../../../lib/jws/keys.js';
import { type SignableVersion, openSignature, type SignedDocument } from '../../../domain/tokens/signed-policy.js';
import { PolicyDocuments } from '../../ledger/policy-documents.js';
import { batched } from '../../../store/database/batches.js';
import { Allowance } from '../../../platform/fairness/allowance.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { BODY_LIMIT } from '../../http/body.js';
import { type TaskRunner, Workers } from '../../../platform/workers/workers.js';
import type * as tasks from './signature.tasks.js';

/** Up to this many bytes, handing a signature to a worker would cost more than checking it. */
const SMALL = 32 * 1024;

/** Base64, escapes and indentation can each make a signed policy longer than the published one. */
const GROWTH = 8;

const LARGEST_SIGNABLE = `
  SELECT coalesce(max(octet_length(text)), 0) AS bytes
  FROM policies p CROSS JOIN LATERAL (
    SELECT p.version UNION SELECT p.version - 1 UNION SELECT json_array_elements_text(p.earlier_versions)::bigint
  ) AS signable (number)
  JOIN policy_versions v ON v.id = p.name || '@' || number
  JOIN policy_documents d ON d.digest = v.digest`;

declare module 'fastify' {
  interface FastifyInstance {
    /** The most bytes that a request for a token can need, under the policies that are published. */
    largestTokenRequest(): Promise<number>;
  }
}

/** Finds what the sender of a token request has signed. Anyone can ask, so the work is bounded and shared fairly. */
@Injectable()
export class SignedPolicies {
  private readonly inWorker: TaskRunner<typeof tasks>;
  /** Each reads the texts of policies, which may not be in memory. */
  private readonly detached = new Allowance(16, 'the 16 detached signatures that are checked at once');

  constructor(
    private readonly documents: PolicyDocuments,
    { httpAdapter }: HttpAdapterHost,
    dataSource: DataSource,
    workers: Workers,
  ) {
    this.inWorker = workers.tasksIn(new URL('signature.tasks.js', import.meta.url), 'strangers');
    const largest = batched(async (askers: undefined[]) => {
      const [{ bytes }] = await dataSource.query<[{ bytes: number }]>(LARGEST_SIGNABLE);
      return askers.map(() => BODY_LIMIT + GROWTH * bytes);
    }, Infinity);
    httpAdapter.getInstance<FastifyInstance>().decorate('largestTokenRequest', () => largest(undefined));
  }

  /** `findOffers` gives the versions that a detached signature may cover. */
  async open(
    signature: string,
    key: PublicKey,
    findOffers: () => Promise<Omit<SignableVersion, 'bytes'>[]>,
    sender: Sender,
  ): Promise<SignedDocument> {
    if (signature.length > SMALL || isCompactJws(signature)) return this.check(signature, key, [], sender);
    const versions = await findOffers();
    return this.detached.during(sender, async () => {
      const offers: SignableVersion[] = [];
      for (const version of versions)
        offers.push({ ...version, bytes: (await this.documents.require(version.digest)).bytes });
      return this.check(signature, key, offers, sender);
    });
  }

  private check(signature: string, key: PublicKey, offers: SignableVersion[], sender: Sender): Promise<SignedDocument> {
    const size = offers.reduce((sum, { bytes }) => sum + bytes.length, signature.length);
    return size <= SMALL
      ? openSignature(signature, key, offers)
      : this.inWorker(sender, 'open', { signature, jwk: key.jwk, offers });
  }
}
