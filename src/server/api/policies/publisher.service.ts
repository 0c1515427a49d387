import { Injectable } from '@nestjs/common';
import { allTargets } from '../../../domain/catalog/targets.js';
import { policyUri, versionId } from '../../../domain/kernel/ids.js';
import { etagOfPolicy } from '../../../domain/policies/policy-etag.js';
import { Overtaken, publish, type PublishOptions } from '../../../domain/policies/policy.js';
import { CURRENT_SEMANTICS } from '../../../domain/terms/semantics.js';
import type { Finding } from '../../../lib/odrl/model.js';
import { Refusal } from '../../../lib/refusal.js';
import { timestamp } from '../../../lib/time.js';
import { Settings } from '../../../platform/config/settings.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { type TaskRunner, Workers } from '../../../platform/workers/workers.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { PolicyLoader } from '../../ledger/policy-loader.js';
import { CarryOver } from './carry-over.service.js';
import { catalogAsJson } from './catalog-copy.js';
import type { DraftReview } from './drafting.dto.js';
import type { Published } from './policies.dto.js';
import { Policies } from './policies.service.js';
import { PolicyAgents } from './policy-agents.service.js';
import type * as tasks from './policy.tasks.js';
import type * as sentBackTasks from './sent-back.tasks.js';

const MOST_TRIES = 10;

/** With `reset`, what publishing would have to ask about starts afresh. */
type PublishRequest = PublishOptions & { reset?: boolean };

interface PutResult {
  published: Published;
  isNew: boolean;
  /** Those that `reset` has answered. */
  questions: Finding[];
  /** Of the policy as it is stored now. A dry run for a new name leaves none. */
  etag: string | undefined;
}

/** Checks a policy on a worker thread, and then publishes it. */
@Injectable()
export class Publisher {
  private readonly inWorker: TaskRunner<typeof tasks>;
  private readonly unwrapInWorker: TaskRunner<typeof sentBackTasks>;

  constructor(
    private readonly ledger: Ledger,
    private readonly loader: PolicyLoader,
    private readonly policies: Policies,
    private readonly agents: PolicyAgents,
    private readonly carryOver: CarryOver,
    private readonly settings: Settings,
    workers: Workers,
  ) {
    this.inWorker = workers.tasksIn(new URL('policy.tasks.js', import.meta.url), 'drafts');
    this.unwrapInWorker = workers.tasksIn(new URL('sent-back.tasks.js', import.meta.url), 'drafts');
  }

  async review(name: string, text: string, sender: Sender): Promise<DraftReview> {
    try {
      const { published, isNew, questions } = await this.publish(name, text, { dry_run: true, reset: true }, sender);
      const { warnings, summary, carried_over, starts_afresh, version, agents_to_sign_again } = published;
      return {
        faults: [],
        warnings,
        summary,
        carried_over,
        starts_afresh,
        questions,
        version,
        changed: isNew,
        agents_to_sign_again,
      };
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'invalid_policy')) throw error;
      const { errors: faults = [], warnings = [] } = error.details as { errors?: Finding[]; warnings?: Finding[] };
      const nothing = { summary: [], carried_over: [], starts_afresh: [], questions: [] };
      return { faults, warnings, ...nothing, version: null, changed: false, agents_to_sign_again: 0 };
    }
  }

  /** The body is a policy, or the answer of a GET. What `options` state comes before what that answer does. */
  async put(name: string, body: string, options: PublishRequest, sender: Sender): Promise<PutResult> {
    const sentBack = body.includes('"digest"') ? await this.unwrapInWorker(sender, 'sentBackIn', body) : undefined;
    const merged = {
      ...options,
      public: options.public ?? sentBack?.public,
      effective_at: options.effective_at ?? sentBack?.effective_at,
    };
    return this.publish(name, sentBack?.text ?? body, merged, sender);
  }

  private async publish(name: string, text: string, options: PublishRequest, sender: Sender): Promise<PutResult> {
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      try {
        return await this.tryToPublish(name, text, options, sender);
      } catch (error) {
        if (!(error instanceof Overtaken)) throw error;
      }
    }
    throw new Refusal('conflict', `Others keep publishing "${name}" meanwhile. Try again.`);
  }

  private async tryToPublish(name: string, text: string, options: PublishRequest, sender: Sender): Promise<PutResult> {
    const [catalog, targets] = await this.ledger.read(
      ({ state }) => [catalogAsJson(state), allTargets(state)] as const,
    );
    const draft = { name, text, catalog, withModel: !options.dry_run };
    const { checked, packed, doubts, ...told } = await this.inWorker(sender, 'check', draft, this.policies.host);
    const preview = await this.ledger.run((tx) => publish(tx, name, checked, { ...options, dry_run: true }));
    const givesNotice = options.grace !== undefined || preview.effective_at > Date.now();
    const questions = preview.isNew ? await this.carryOver.questionsAbout(name, doubts, givesNotice) : [];
    if (questions.length && !options.reset) throw Refusal.listing('conflict', questions);

    // Compiled before it is published, so that no agent waits for it. A dry run leaves nothing in memory.
    if (packed && preview.isNew) {
      const key = { name, digest: checked.digest, lineage: checked.lineage, semantics: CURRENT_SEMANTICS };
      await this.loader.compile(key, checked.outline, packed, targets);
    }
    const { isNew, inEffect, etag, effective_at, ...publication } = await this.ledger.run((tx) => {
      const made = publish(tx, name, checked, options);
      if (made.isNew && !preview.isNew) throw new Overtaken();
      const stored = tx.state.policies.of().get(name);
      return { ...made, inEffect: made.effective_at <= tx.now, etag: stored && etagOfPolicy(tx.state, stored) };
    });
    const id = versionId(name, publication.version);
    if (isNew && packed) this.policies.summaries.set(id, told.summary);
    const published = {
      name,
      ...publication,
      uri: policyUri(this.settings.issuer, publication.digest),
      ...told,
      ...(!isNew && { carried_over: [], starts_afresh: [] }),
      effective_at: timestamp(effective_at),
      agents_to_sign_again: await this.agents.countYetToAccept(name, { id, inEffect }),
    };
    return { published, isNew, questions, etag };
  }
}
