import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { DataSource } from 'typeorm';
import { allTargets } from '../../../domain/catalog/targets.js';
import { digestInUri, policyUri, versionId } from '../../../domain/kernel/ids.js';
import type { PolicyRow, PolicyVersionRow } from '../../../domain/kernel/rows.js';
import type { State } from '../../../domain/kernel/state.js';
import { Overtaken, publish, type PublishOptions, requirePolicy } from '../../../domain/policies/policy.js';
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
import { CarryOver } from './carry-over.service.js';
import type { HistoryHost } from './history.js';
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
import type * as tasks from './policy.tasks.js';

const SIGNATORIES = `
  SELECT agent_id, agreed_at, record,
    (SELECT count(*) FROM ${LIVE_TOKENS} t WHERE t.agent_id = a.agent_id AND t.version_id = $1) AS live_tokens
  FROM ${STANDING_AGREEMENTS} a WHERE version_id = $1 AND agent_id > $2 ORDER BY agent_id LIMIT $3`;

const MOST_TRIES = 10;

/** With `reset`, what publishing would have to ask about starts afresh. */
type PublishRequest = PublishOptions & { reset?: boolean };

interface Publishing {
  published: Published;
  isNew: boolean;
}

type SignatoryRow = Omit<Signatory, 'agreed_at'> & { agreed_at: number };

@Injectable()
export class Policies {
  private readonly inWorker: TaskRunner<typeof tasks>;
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

  async review(name: string, text: string, sender: Sender): Promise<DraftReview> {
    const tryOut = async (questions: Finding[]): Promise<DraftReview> => {
      const { published, isNew } = await this.publish(
        name,
        text,
        { dry_run: true, reset: questions.length > 0 },
        sender,
      );
      const { name: _, digest, uri, ...told } = published;
      return { ...told, faults: [], questions, changed: isNew };
    };
    try {
      return await tryOut([]);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { errors = [], warnings = [] } = error.details as { errors?: Finding[]; warnings?: Finding[] };
      if (error.code === 'conflict' && errors.length) return tryOut(errors);
      if (error.code !== 'invalid_policy') throw error;
      const nothing = { summary: [], carried_over: [], starts_afresh: [], questions: [] };
      return { ...nothing, faults: errors, warnings, version: null, changed: false, agents_to_sign_again: 0 };
    }
  }

  async publish(name: string, text: string, options: PublishRequest, sender: Sender): Promise<Publishing> {
    for (let tries = 1; ; tries++) {
      try {
        return await this.checkAndPublish(name, text, options, sender);
      } catch (error) {
        if (!(error instanceof Overtaken)) throw error;
        if (tries === MOST_TRIES)
          throw new Refusal('conflict', `Others keep publishing "${name}" meanwhile. Try again.`);
      }
    }
  }

  private async checkAndPublish(
    name: string,
    text: string,
    options: PublishRequest,
    sender: Sender,
  ): Promise<Publishing> {
    const [catalog, targets] = await this.ledger.read(
      ({ state }) => [catalogAsJson(state), allTargets(state)] as const,
    );
    const draft = { name, text, catalog, withModel: !options.dry_run };
    const { checked, packed, questions, ...told } = await this.inWorker(sender, 'check', draft, this.host);
    if (!options.reset) await this.carryOver.ask(name, questions, options.grace !== undefined);
    // Compiled before it is published, so that no agent waits for it. A dry run leaves nothing in memory.
    if (packed) {
      await this.loader.compile(
        { name, digest: checked.digest, lineage: checked.lineage, semantics: CURRENT_SEMANTICS },
        checked.outline,
        packed,
        targets,
      );
    }
    const { version, digest, isNew } = await this.ledger.run((tx) => publish(tx, name, checked, options));
    if (isNew && packed) this.summaries.set(versionId(name, version), told.summary);
    if (!isNew) told.carried_over = told.starts_afresh = [];
    const agents_to_sign_again = isNew
      ? ((await this.agentsByVersion(name)).get(versionId(name, version - 1)) ?? 0)
      : 0;
    return { published: { ...this.named({ name, version, digest }), ...told, agents_to_sign_again }, isNew };
  }

  async list(query: PageQuery): Promise<Page<PolicyView>> {
    return mapPage(await pageBy(this.dataSource.getRepository(PolicyEntity), 'name', query), (row) =>
      this.policyView(row),
    );
  }

  async current(name: string, sender: Sender): Promise<PolicyDetail> {
    const policy = await this.ledger.read(({ state }) => requirePolicy(state, name));
    return { ...this.policyView(policy), ...(await this.version(name, policy.version, sender)) };
  }

  async versions(name: string, query: IndexPageQuery): Promise<Page<ListedVersion>> {
    await this.ledger.read(({ state }) => requirePolicy(state, name));
    const page = await pageBy(this.dataSource.getRepository(PolicyVersionEntity), 'version', query, { name });
    const agents = await this.agentsByVersion(name);
    return mapPage(page, (row) => ({ ...this.versionView(row), agents: agents.get(row.id) ?? 0 }));
  }

  async signatories(name: string, number: number, query: PageQuery): Promise<Page<Signatory>> {
    const { id } = await this.ledger.read(({ state }) => requireVersion(state, name, number));
    const find = (take: number): Promise<SignatoryRow[]> =>
      this.dataSource.query(SIGNATORIES, [id, query.after ?? '', take]);
    const page = await pageOf(query, find, (row) => row.agent_id);
    return mapPage(page, (row) => ({ ...row, agreed_at: timestamp(row.agreed_at) }));
  }

  async version(name: string, number: number, sender: Sender): Promise<VersionDetail> {
    const row = await this.ledger.read(({ state }) => requireVersion(state, name, number));
    const { digest } = row;
    const summary =
      this.summaries.get(row.id) ??
      (await this.inWorker(sender, 'describe', row, { findDocument: this.documents.textOf }));
    this.summaries.set(row.id, summary);
    return { ...this.versionView(row), summary, text: (await this.documents.require(digest)).bytes.toString() };
  }

  /** What a worker needs to check a draft. */
  get host(): HistoryHost {
    return {
      findParent: this.findParent,
      findDocument: this.documents.textOf,
      findVersion: this.carryOver.findVersion,
    };
  }

  /** By a version's URI, or else by the `uid` of a policy's current version. */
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

  private policyView(row: PolicyRow): PolicyView {
    return { ...this.named(row), public: row.public, grace_until: timestampOrNull(row.grace_until) };
  }

  private versionView(row: PolicyVersionRow): VersionView {
    return { ...this.named(row), published_at: timestamp(row.published_at), record: row.record };
  }
}

function requireVersion(state: State, name: string, number: number): PolicyVersionRow {
  const found = state.versions.get(versionId(name, number));
  if (!found) throw new Refusal('policy_not_found', `There is no version ${number} of a policy "${name}".`);
  return found;
}
