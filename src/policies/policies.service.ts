import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { policyIn, publish, requirePolicy, type PublishOptions } from '../core/authority/publish.js';
import { describePolicy } from '../core/odrl/describe/describe.js';
import { readPolicy, type Reading } from '../core/odrl/read/read-policy.js';
import { Refusal } from '../core/refusal.js';
import { versionId } from '../core/state/keys.js';
import { digestInUri, policyUri } from '../core/state/library.js';
import type { PolicyRow, PolicyVersionRow } from '../core/state/rows.js';
import { timestamp, timestampOrNull } from '../core/time.js';
import { Ledger } from '../ledger/ledger.js';
import { Settings } from '../platform/config/settings.js';
import { mapPage, pageBy, type IndexPageQuery, type Page, type PageQuery } from '../platform/http/paging.js';
import type { PolicyDetail, PolicyView, Published, VersionDetail, VersionView } from './policies.dto.js';
import { PolicyDocument, PolicyVersion, StoredPolicy } from './policies.entities.js';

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

  async publish(
    name: string,
    text: string,
    options: PublishOptions,
  ): Promise<{ published: Published; isNew: boolean }> {
    const reading = await this.read(text);
    const summary = describePolicy(policyIn(reading));
    const { version, digest, isNew, warnings } = await this.ledger.run((tx) => publish(tx, name, reading, options));
    const agents_to_sign_again = isNew ? await this.agentsUnder(versionId(name, version - 1)) : 0;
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

  async versions(name: string, query: IndexPageQuery): Promise<Page<VersionView>> {
    await this.ledger.read(({ state }) => requirePolicy(state, name));
    const page = await pageBy(this.dataSource.getRepository(PolicyVersion), 'version', query, { name });
    return mapPage(page, (row) => this.versionView(row));
  }

  async version(name: string, number: number): Promise<VersionDetail> {
    const { row, terms } = await this.ledger.read(({ state }) => {
      const found = state.versions.get(versionId(name, number));
      if (!found) throw new Refusal('policy_not_found', `There is no version ${number} of a policy "${name}".`);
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

  private async agentsUnder(id: string): Promise<number> {
    const query = 'SELECT count(*) FROM standing_agreements WHERE version_id = $1';
    return (await this.dataSource.query<[{ count: number }]>(query, [id]))[0].count;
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
