import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DataSource } from 'typeorm';
import { allTargets } from '../../../domain/catalog/targets.js';
import { digestInUri, policyUri, versionId } from '../../../domain/kernel/ids.js';
import type { PolicyRow, PolicyVersionRow } from '../../../domain/kernel/rows.js';
import type { View } from '../../../domain/kernel/state.js';
import {
  newestVersion,
  openVersions,
  replacedVersion,
  statusOf,
  versionInEffect,
} from '../../../domain/kernel/versions.js';
import { etagOfPolicy } from '../../../domain/policies/policy-etag.js';
import {
  moveEnd,
  publish,
  type PublishOptions,
  requirePolicy,
  requireVersion,
} from '../../../domain/policies/policy.js';
import { CURRENT_SEMANTICS } from '../../../domain/terms/semantics.js';
import type { Finding } from '../../../lib/odrl/model.js';
import type { FindParent } from '../../../lib/odrl/read/lineage.js';
import { Refusal } from '../../../lib/refusal.js';
import { timestamp, timestampOrNull } from '../../../lib/time.js';
import { Settings } from '../../../platform/config/settings.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { type TaskRunner, Workers } from '../../../platform/workers/workers.js';
import { PolicyEntity, PolicyVersionEntity } from '../../../store/entities/policies.js';
import { LIVE_TOKENS, STANDING_AGREEMENTS } from '../../../store/ledger/grants-sql.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { type IndexPageQuery, mapPage, type Page, pageBy, pageOf, type PageQuery } from '../../http/paging.js';
import { PolicyDocuments } from '../../ledger/policy-documents.js';
import { PolicyLoader } from '../../ledger/policy-loader.js';
import { catalogAsJson } from './catalog-copy.js';
import type { DraftReview } from './drafting.dto.js';
import type {
  ListedVersion,
  PolicyDetail,
  PolicyView,
  Published,
  Signatory,
  VersionDetail,
  VersionView,
} from './policies.dto.js';
import { PolicyAgents } from './policy-agents.service.js';
import type * as tasks from './policy.tasks.js';
import type * as sentBackTasks from './sent-back.tasks.js';

const SIGNATORIES = `
  SELECT agent_id, agreed_at, record,
    (SELECT count(*) FROM ${LIVE_TOKENS} t WHERE t.agent_id = a.agent_id AND t.version_id = $1) AS live_tokens
  FROM ${STANDING_AGREEMENTS} a WHERE version_id = $1 AND agent_id > $2 ORDER BY agent_id LIMIT $3`;

type SignatoryRow = Omit<Signatory, 'agreed_at'> & { agreed_at: number };

interface PutResult {
  published: Published;
  isNew: boolean;
  /** Of the policy as it is stored now. A dry run for a new name leaves none. */
  etag: string | undefined;
}

@Injectable()
export class Policies {
  private readonly inWorker: TaskRunner<typeof tasks>;
  private readonly unwrapInWorker: TaskRunner<typeof sentBackTasks>;
  private readonly summaries = new LRUCache<string, string[]>({
    maxSize: 4e6,
    sizeCalculation: (summary) => summary.join().length + 100,
  });

  constructor(
    private readonly ledger: Ledger,
    private readonly loader: PolicyLoader,
    private readonly documents: PolicyDocuments,
    private readonly dataSource: DataSource,
    private readonly settings: Settings,
    private readonly agents: PolicyAgents,
    workers: Workers,
  ) {
    this.inWorker = workers.tasksIn(new URL('policy.tasks.js', import.meta.url), 'drafts');
    this.unwrapInWorker = workers.tasksIn(new URL('sent-back.tasks.js', import.meta.url), 'drafts');
  }

  /** Gives the answer's JSON. */
  async evaluate(body: string, sender: Sender): Promise<Buffer> {
    const { buffer, byteOffset, length } = await this.inWorker(sender, 'evaluate', body);
    return Buffer.from(buffer, byteOffset, length);
  }

  async review(name: string, text: string, sender: Sender): Promise<DraftReview> {
    try {
      const { published, isNew } = await this.publish(name, text, { dry_run: true }, sender);
      const { warnings, summary, version, agents_to_sign_again } = published;
      return { faults: [], warnings, summary, version, changed: isNew, agents_to_sign_again };
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'invalid_policy')) throw error;
      const { errors: faults = [], warnings = [] } = error.details as { errors?: Finding[]; warnings?: Finding[] };
      return { faults, warnings, summary: [], version: null, changed: false, agents_to_sign_again: 0 };
    }
  }

  /** The body is a policy, or the answer of a GET. What `options` state comes before what that answer does. */
  async put(name: string, body: string, options: PublishOptions, sender: Sender): Promise<PutResult> {
    const sentBack = body.includes('"digest"') ? await this.unwrapInWorker(sender, 'sentBackIn', body) : undefined;
    const merged = {
      ...options,
      public: options.public ?? sentBack?.public,
      effective_at: options.effective_at ?? sentBack?.effective_at,
    };
    return this.publish(name, sentBack?.text ?? body, merged, sender);
  }

  private async publish(name: string, text: string, options: PublishOptions, sender: Sender): Promise<PutResult> {
    const [catalog, targets] = await this.ledger.read(
      ({ state }) => [catalogAsJson(state), allTargets(state)] as const,
    );
    const draft = { name, text, catalog, withModel: !options.dry_run };
    const { checked, warnings, summary, packed } = await this.inWorker(sender, 'check', draft, {
      findParent: this.findParent,
    });
    // Compiled before it is published, so that no agent waits for it. A dry run leaves nothing in memory.
    if (packed) {
      await this.loader.compile(
        { name, digest: checked.digest, semantics: CURRENT_SEMANTICS },
        checked.outline,
        packed,
        targets,
      );
      this.summaries.set(checked.digest, summary);
    }
    const { version, digest, isNew, effective_at, withdraws, inEffect, etag } = await this.ledger.run((tx) => {
      const publication = publish(tx, name, checked, options);
      const stored = tx.state.policies.of().get(name);
      const inEffect = publication.effective_at <= tx.now;
      return { ...publication, inEffect, etag: stored && etagOfPolicy(tx.state, stored) };
    });
    const agents_to_sign_again = await this.agents.countYetToAccept(name, { id: versionId(name, version), inEffect });
    const outcome = { effective_at: timestamp(effective_at), withdraws, agents_to_sign_again };
    return { published: { ...this.named({ name, version, digest }), summary, warnings, ...outcome }, isNew, etag };
  }

  moveEnd(
    name: string,
    number: number,
    at: number,
    options: Pick<PublishOptions, 'by' | 'precondition'>,
  ): Promise<VersionView> {
    return this.ledger.run((tx) => {
      moveEnd(tx, name, number, at, options);
      return this.versionView(tx, requireVersion(tx.state, name, number));
    });
  }

  async list(query: PageQuery): Promise<Page<PolicyView>> {
    const page = await pageBy(this.dataSource.getRepository(PolicyEntity), 'name', query);
    return this.ledger.readEach(page, (view, { name }) => this.policyView(view, requirePolicy(view.state, name)));
  }

  async current(name: string, sender: Sender): Promise<{ detail: PolicyDetail; etag: string }> {
    // One read, so that the tag is that of what is shown.
    const { shown, etag } = await this.ledger.read((view) => {
      const policy = requirePolicy(view.state, name);
      const shown = { ...this.policyView(view, policy), ...this.versionView(view, newestVersion(view.state, policy)) };
      return { shown, etag: etagOfPolicy(view.state, policy) };
    });
    return { detail: { ...shown, ...(await this.contentOf(shown.digest, sender)) }, etag };
  }

  async versions(name: string, query: IndexPageQuery): Promise<Page<ListedVersion>> {
    await this.ledger.read(({ state }) => requirePolicy(state, name));
    const page = await pageBy(this.dataSource.getRepository(PolicyVersionEntity), 'version', query, { name });
    const agents = await this.agentsByVersion(name);
    return this.ledger.readEach(page, (view, { id }) => ({
      ...this.versionView(view, view.state.versions.require(id)),
      agents: agents.get(id) ?? 0,
    }));
  }

  async signatories(name: string, number: number, query: PageQuery): Promise<Page<Signatory>> {
    const { id } = await this.ledger.read(({ state }) => requireVersion(state, name, number));
    const find = (take: number): Promise<SignatoryRow[]> =>
      this.dataSource.query(SIGNATORIES, [id, query.after ?? '', take]);
    const page = await pageOf(query, find, (row) => row.agent_id);
    return mapPage(page, (row) => ({ ...row, agreed_at: timestamp(row.agreed_at) }));
  }

  async version(name: string, number: number, sender: Sender): Promise<VersionDetail> {
    const shown = await this.ledger.read((view) => this.versionView(view, requireVersion(view.state, name, number)));
    return { ...shown, ...(await this.contentOf(shown.digest, sender)) };
  }

  private async contentOf(digest: string, sender: Sender): Promise<Pick<VersionDetail, 'summary' | 'text'>> {
    const summary =
      this.summaries.get(digest) ??
      (await this.inWorker(sender, 'describe', digest, { findDocument: this.documents.textOf }));
    this.summaries.set(digest, summary);
    return { summary, text: (await this.documents.require(digest)).bytes.toString() };
  }

  /** By a version's URI, or else by the `uid` of a policy's newest version. */
  readonly findParent: FindParent = async (iri) => {
    let digest = digestInUri(iri);
    if (digest === undefined) {
      const holders = await this.dataSource.getRepository(PolicyEntity).findBy({ uid: iri });
      if (new Set(holders.map((holder) => holder.digest)).size > 1) {
        const names = holders.map(({ name }) => `"${name}"`).join(' and ');
        throw Refusal.at(
          '/inheritFrom',
          `The policies ${names} share the uid ${iri}. Name the parent by its \`uri\`.`,
          'invalid_policy',
        );
      }
      digest = holders[0]?.digest ?? '';
    }
    const text = await this.documents.textOf(digest);
    return text === undefined ? undefined : { text, pinnedIri: policyUri(this.settings.issuer, digest) };
  };

  private async agentsByVersion(name: string): Promise<Map<string, number>> {
    const query = `SELECT version_id, count(*) FROM ${STANDING_AGREEMENTS} a WHERE policy = $1 GROUP BY version_id`;
    const rows = await this.dataSource.query<{ version_id: string; count: number }[]>(query, [name]);
    return new Map(rows.map(({ version_id, count }) => [version_id, count]));
  }

  private named({
    name,
    version,
    digest,
  }: Pick<PolicyRow, 'name' | 'version' | 'digest'>): Pick<PolicyView, 'name' | 'version' | 'digest' | 'uri'> {
    return { name, version, digest, uri: policyUri(this.settings.issuer, digest) };
  }

  private policyView(view: View, row: PolicyRow): PolicyView {
    const { effective_at } = newestVersion(view.state, row);
    const replacedUntil = replacedVersion(view.state, row)?.ends_at ?? null;
    return {
      ...this.named(row),
      public: row.public,
      effective_at: timestampOrNull(effective_at),
      version_in_effect: versionInEffect(view, row)?.version ?? null,
      grace_until: replacedUntil === effective_at ? null : timestampOrNull(replacedUntil),
      ending: openVersions(view, [row.name]).flatMap(({ version, ends_at }) =>
        ends_at === null ? [] : { version, ends_at: timestamp(ends_at) },
      ),
    };
  }

  private versionView(view: View, row: PolicyVersionRow): VersionView {
    return {
      ...this.named(row),
      status: statusOf(view, row),
      published_at: timestamp(row.published_at),
      effective_at: timestampOrNull(row.effective_at),
      ends_at: timestampOrNull(row.ends_at),
      record: row.record,
    };
  }
}
