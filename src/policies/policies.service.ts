import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { policyIn, publish, requirePolicy, type PublishOptions } from '../core/authority/publish.js';
import { describePolicy } from '../core/odrl/describe/describe.js';
import type { Finding } from '../core/odrl/model.js';
import { readPolicy, type Reading } from '../core/odrl/read/read-policy.js';
import { Refusal } from '../core/refusal.js';
import { versionId } from '../core/state/keys.js';
import { digestInUri, policyUri } from '../core/state/library.js';
import type { PolicyRow, PolicyVersionRow } from '../core/state/rows.js';
import type { State } from '../core/state/state.js';
import { timestamp, timestampOrNull } from '../core/time.js';
import { Ledger } from '../ledger/ledger.js';
import { Settings } from '../platform/config/settings.js';
import { mapPage, pageBy, pageOf, type IndexPageQuery, type Page, type PageQuery } from '../platform/http/paging.js';
import type { Review } from './drafting.dto.js';
import type {
  ListedVersion,
  PolicyDetail,
  PolicyView,
  Published,
  Signatory,
  VersionDetail,
  VersionView,
} from './policies.dto.js';
import { PolicyDocument, PolicyVersion, StoredPolicy } from './policies.entities.js';

const SIGNATORIES = `
  SELECT agent_id, agreed_at, record,
    (SELECT count(*) FROM live_tokens t WHERE t.agent_id = a.agent_id AND t.version_id = $1) AS live_tokens
  FROM standing_agreements a WHERE version_id = $1 AND agent_id > $2 ORDER BY agent_id LIMIT $3`;

type SignatoryRow = Omit<Signatory, 'agreed_at'> & { agreed_at: number };

@Injectable()
export class Policies {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
    private readonly settings: Settings,
  ) {}

  /** Reads a policy whose parents, if it has any, are published here. */
  read(text: string): Promise<Reading> {
    return readPolicy(text, { findParent: (iri) => this.findParent(iri) });
  }

  /** Reads a policy that is one member of a body, in which `place` puts each finding. */
  async readWithin(policy: object, place: (finding: Finding) => Finding): Promise<Reading> {
    const reading = await this.read(JSON.stringify(policy));
    return { ...reading, faults: reading.faults.map(place), warnings: reading.warnings.map(place), place };
  }

  async review(name: string, text: string): Promise<Review> {
    try {
      const { published, isNew } = await this.publish(name, text, { dry_run: true });
      const { warnings, summary, version, agents_to_sign_again } = published;
      return { faults: [], warnings, summary, version, changed: isNew, agents_to_sign_again };
    } catch (error) {
      if (!(error instanceof Refusal && error.code === 'invalid_policy')) throw error;
      const { errors: faults = [], warnings = [] } = error.details as { errors?: Finding[]; warnings?: Finding[] };
      return { faults, warnings, summary: [], version: null, changed: false, agents_to_sign_again: 0 };
    }
  }

  async publish(
    name: string,
    text: string,
    options: PublishOptions,
  ): Promise<{ published: Published; isNew: boolean }> {
    const reading = await this.read(text);
    const summary = describePolicy(policyIn(reading));
    const { version, digest, isNew, warnings } = await this.ledger.run((tx) => publish(tx, name, reading, options));
    const agents_to_sign_again = isNew
      ? ((await this.agentsByVersion(name)).get(versionId(name, version - 1)) ?? 0)
      : 0;
    return { published: { ...this.named({ name, version, digest }), summary, warnings, agents_to_sign_again }, isNew };
  }

  async list(query: PageQuery): Promise<Page<PolicyView>> {
    return mapPage(await pageBy(this.dataSource.getRepository(StoredPolicy), 'name', query), (row) =>
      this.policyView(row),
    );
  }

  async current(name: string): Promise<PolicyDetail> {
    const policy = await this.ledger.read(({ state }) => requirePolicy(state, name));
    return { ...this.policyView(policy), ...(await this.version(name, policy.version)) };
  }

  async versions(name: string, query: IndexPageQuery): Promise<Page<ListedVersion>> {
    await this.ledger.read(({ state }) => requirePolicy(state, name));
    const page = await pageBy(this.dataSource.getRepository(PolicyVersion), 'version', query, { name });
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

  async version(name: string, number: number): Promise<VersionDetail> {
    const { row, terms } = await this.ledger.read(({ state }) => {
      const found = requireVersion(state, name, number);
      return { row: found, terms: state.library.termsOf(found) };
    });
    return { ...this.versionView(row), summary: describePolicy(terms.policy), text: await this.text(row.digest) };
  }

  async text(digest: string): Promise<string> {
    const text = await this.findText(digest);
    if (text === undefined) throw new Refusal('policy_not_found', 'No published policy has this digest.');
    return text;
  }

  private async findText(digest: string): Promise<string | undefined> {
    return (await this.dataSource.getRepository(PolicyDocument).findOneBy({ digest }))?.text;
  }

  /** By a version's URI, or else by the `uid` of a policy's current version. */
  private async findParent(iri: string): Promise<{ text: string; pinnedIri: string } | undefined> {
    let digest = digestInUri(iri);
    if (digest === undefined) {
      const holders = await this.dataSource.getRepository(StoredPolicy).findBy({ uid: iri });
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
    const text = await this.findText(digest);
    return text === undefined ? undefined : { text, pinnedIri: policyUri(this.settings.issuer, digest) };
  }

  private async agentsByVersion(name: string): Promise<Map<string, number>> {
    const query = 'SELECT version_id, count(*) FROM standing_agreements WHERE policy = $1 GROUP BY version_id';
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
