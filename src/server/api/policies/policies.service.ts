import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DataSource } from 'typeorm';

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
import { moveEnd, type PublishOptions, requirePolicy, requireVersion } from '../../../domain/policies/policy.js';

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

import { CarryOver } from './carry-over.service.js';
import type { HistoryHost } from './history.js';

import type { ListedVersion, PolicyDetail, PolicyView, Signatory, VersionDetail, VersionView } from './policies.dto.js';

import type * as tasks from './policy.tasks.js';

const SIGNATORIES = `
  SELECT agent_id, agreed_at, record,
    (SELECT count(*) FROM ${LIVE_TOKENS} t WHERE t.agent_id = a.agent_id AND t.version_id = $1) AS live_tokens
  FROM ${STANDING_AGREEMENTS} a WHERE version_id = $1 AND agent_id > $2 ORDER BY agent_id LIMIT $3`;

type SignatoryRow = Omit<Signatory, 'agreed_at'> & { agreed_at: number };

@Injectable()
export class Policies {
  private readonly inWorker: TaskRunner<typeof tasks>;

  /** By a version's id. */
  readonly summaries = new LRUCache<string, string[]>({
    maxSize: 4e6,
    sizeCalculation: (summary) => summary.join().length + 100,
  });

  constructor(
    private readonly ledger: Ledger,

    private readonly documents: PolicyDocuments,
    private readonly dataSource: DataSource,
    private readonly settings: Settings,
    private readonly carryOver: CarryOver,
    workers: Workers,
  ) {
    this.inWorker = workers.tasksIn(new URL('policy.tasks.js', import.meta.url), 'drafts');
  }

  /** Gives the answer's JSON. */
  async evaluate(body: string, sender: Sender): Promise<Buffer> {
    const { buffer, byteOffset, length } = await this.inWorker(sender, 'evaluate', body);
    return Buffer.from(buffer, byteOffset, length);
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
    return { detail: { ...shown, ...(await this.contentOf(versionId(name, shown.version), sender)) }, etag };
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
    return { ...shown, ...(await this.contentOf(versionId(name, shown.version), sender)) };
  }

  private async contentOf(id: string, sender: Sender): Promise<Pick<VersionDetail, 'summary' | 'text'>> {
    const row = await this.ledger.read(({ state }) => state.versions.require(id));
    const summary =
      this.summaries.get(id) ?? (await this.inWorker(sender, 'describe', row, { findDocument: this.documents.textOf }));
    this.summaries.set(id, summary);
    return { summary, text: (await this.documents.require(row.digest)).bytes.toString() };
  }

  /** What a worker needs to check a draft. */
  get host(): HistoryHost {
    return {
      findParent: this.findParent,
      findDocument: this.documents.textOf,
      findLatest: this.carryOver.findLatest,
      findVersion: this.carryOver.findVersion,
    };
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
