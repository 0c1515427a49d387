import { getHeapStatistics } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { keyOfTerms, type Outline, PolicyCache, PolicyNotLoaded } from '../../domain/kernel/policy-cache.js';
import type { Target } from '../../domain/terms/call.js';
import { ANYONE, entitlementInSteps } from '../../domain/terms/entitlement.js';
import { compileTermsInSteps, type TermsKey } from '../../domain/terms/terms.js';
import { Allowance } from '../../platform/fairness/allowance.js';
import { senderNamed } from '../../platform/fairness/sender.js';
import { inTurns } from '../../platform/fairness/turns.js';
import { type TaskRunner, Workers } from '../../platform/workers/workers.js';
import type { PolicySource } from '../../store/ledger/ledger.js';
import { PolicyDocuments } from './policy-documents.js';
import { unpackPolicy } from './policy-transfer.js';
import type * as tasks from './policy.tasks.js';

const MOST_CACHE_BYTES = 2 ** 30;

/** Fills the policy cache without holding up calls: a worker reads a policy, and this thread compiles it a slice at a time. */
@Injectable()
export class PolicyLoader implements PolicySource {
  readonly policyCache = new PolicyCache(Math.min(getHeapStatistics().heap_size_limit / 4, MOST_CACHE_BYTES));
  private readonly loading = new Map<string, Promise<object>>();
  /** Terms that are being compiled are not yet counted in the policy cache, so only one policy is at a time. */
  private readonly compiling = new Allowance(1, 'the policies that are being compiled');
  private readonly run: TaskRunner<typeof tasks>;

  constructor(
    workers: Workers,
    private readonly documents: PolicyDocuments,
  ) {
    this.run = workers.tasksIn(new URL('policy.tasks.js', import.meta.url), 'published');
  }

  /** Gives something that keeps the policy in the policy cache for as long as it is held. */
  load({ digest, as }: PolicyNotLoaded, targets: () => Promise<readonly Target[]>): Promise<object> {
    const key = as ? keyOfTerms(digest, as) : digest;
    const read = async (): Promise<object> => {
      const input = { digest, withModel: as !== undefined };
      const found = await this.run(senderNamed('key', key), 'readPublished', input, {
        findDocument: this.documents.textOf,
      });
      if ('fault' in found) this.policyCache.addUnreadable(digest, found.fault);
      else if (found.packed && as) return this.compile({ digest, ...as }, found.outline, found.packed, await targets());
      else this.policyCache.add(digest, found.outline);
      return found;
    };
    return this.loading.getOrInsertComputed(key, () => read().finally(() => this.loading.delete(key)));
  }

  /** Also does now what the first call and the first token would otherwise wait for. */
  compile(
    { digest, ...key }: TermsKey & { digest: string },
    outline: Outline,
    packed: Uint8Array,
    targets: readonly Target[],
  ): Promise<object> {
    return this.compiling.during(senderNamed('key', digest + key.name), async () => {
      const policy = await inTurns(unpackPolicy(packed));
      const terms = await inTurns(compileTermsInSteps(policy, key, new Set(targets.map(({ action }) => action))));
      await inTurns(entitlementInSteps(terms, ANYONE, targets));
      this.policyCache.add(digest, outline, terms);
      return { outline, terms };
    });
  }
}
