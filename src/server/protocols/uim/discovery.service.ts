import { isIP } from 'node:net';
import { Injectable } from '@nestjs/common';
import { IntentSearch } from '../../api/catalog/intent-search.service.js';
import { DEFAULT_POLICY } from '../../../domain/agents/agent.js';
import { allTargets, targetOf } from '../../../domain/catalog/targets.js';
import { requireIntent } from '../../../domain/catalog/intent.js';
import { currentKey } from '../../../domain/keys/signing-key.js';
import { digestOf } from '../../../lib/digest.js';
import { jsonInSteps } from '../../../lib/json/write.js';
import { Refusal } from '../../../lib/refusal.js';
import { publicKeyAt } from '../../../lib/jws/keys.js';

import type { Intent, ServiceDescription, ServiceRow, SigningKeyRow } from '../../../domain/kernel/rows.js';
import type { State, View } from '../../../domain/kernel/state.js';
import { versionOnOffer } from '../../../domain/kernel/versions.js';
import { mapInSteps } from '../../../lib/steps.js';
import type { Terms } from '../../../domain/terms/terms.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import { inTurns, takeTurn } from '../../../platform/fairness/turns.js';
import type { DnsRecords, SearchQuery, SearchResult } from './discovery.dto.js';
import { listed, type IntentOffer, offerOf, quoteOf } from './offer.js';

export interface AgentsFile {
  bytes: Buffer;
  etag: string;
}

/** What offers are made from. */
interface Shop {
  service: ServiceRow;
  terms: Terms | undefined;
}

function shopOf(view: View): Shop {
  const { state } = view;
  const policy = state.policies.of().get(DEFAULT_POLICY);
  return { service: state.service, terms: policy?.public ? state.termsOf(versionOnOffer(view, policy)) : undefined };
}

const intentsAt = (state: State, uids: string[]): Intent[] =>
  uids.flatMap((uid) => state.intents.of().get(uid)?.definition ?? []);

/** What an agent can learn before it has a token. */
@Injectable()
export class Discovery {
  private cached: { sources: unknown[]; file: Promise<AgentsFile> } | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly intentSearch: IntentSearch,
    private readonly settings: Settings,
  ) {}

  /** The state gives the same objects until they change, so the file is kept for as long as its sources are. */
  agentsFile(): Promise<AgentsFile> {
    return this.ledger
      .read((view) => {
        const [shop, targets, key] = [shopOf(view), allTargets(view.state), currentKey(view, 'token')];
        const sources = [shop.service, shop.terms, targets, key];
        if (this.cached?.sources.every((source, place) => source === sources[place])) return this.cached;
        const uids = targets.map(({ uid }) => uid);
        const intents = intentsAt(view.state, uids);
        return (this.cached = { sources, file: this.write(shop, intents, key) });
      })
      .then(({ file }) => file);
  }

  async intent(uid: string): Promise<IntentOffer> {
    return this.ledger.read((view) => this.offer(shopOf(view), requireIntent(view.state, uid)));
  }

  async search({ page = 1, page_size = 10, service_name = '', ...filters }: SearchQuery): Promise<SearchResult> {
    const hits = await this.intentSearch.find(filters, page_size, (page - 1) * page_size);
    const [shop, found] = await this.ledger.read((view) => [shopOf(view), intentsAt(view.state, hits.uids)] as const);
    const { name } = this.descriptionOf(shop.service)['service-info'];
    const isThisService = name.toLowerCase().includes(service_name.trim().toLowerCase());
    const total_results = isThisService ? hits.total : 0;
    return {
      intents: isThisService ? await this.offersOf(shop, found) : [],
      pagination: { total_results, total_pages: Math.ceil(total_results / page_size), current_page: page, page_size },
    };
  }

  /** UIM's Internet-Draft looks under `_uim`, and its other pages at the domain itself, under other names. */
  async dnsRecords(): Promise<DnsRecords> {
    const description = this.descriptionOf(await this.ledger.read(({ state }) => state.service));
    const domain = new URL(description['service-info'].service_url).hostname;
    if (isIP(domain) || domain.startsWith('['))
      throw new Refusal('conflict', 'The service has no domain name. Set `service_url` with PUT /v1/service.');
    const { agents, policy, search } = this.urls;
    const license = description['uim-license'];
    const under = (name: string, urls: Record<string, string>): DnsRecords['records'] =>
      Object.entries(urls).map(([key, url]) => ({ name, type: 'TXT', value: `${key}=${new URL(url).href}` }));
    const records = [
      ...under(`_uim.${domain}.`, { 'uim-agents': agents, 'uim-policy': policy, 'uim-discovery': search }),
      ...under(`${domain}.`, { 'uim-agents-file': agents, 'uim-policy-file': policy, 'uim-api-discovery': search }),
      ...under(`${domain}.`, license ? { 'uim-license': license } : {}),
    ];
    return { records, zone: records.map(({ name, value }) => `${name} IN TXT ${asTxtStrings(value)}\n`).join('') };
  }

  private get urls(): Record<'agents' | 'policy' | 'search' | 'execute', string> {
    const { issuer } = this.settings;
    return {
      agents: `${issuer}/agents.json`,
      policy: `${issuer}/api/policy`,
      search: `${issuer}/uim/intents/search`,
      execute: `${issuer}/uim/execute`,
    };
  }

  private async write(shop: Shop, intents: Intent[], key: SigningKeyRow): Promise<AgentsFile> {
    await takeTurn();
    const offers = await this.offersOf(shop, intents);
    const { policy, search, execute } = this.urls;
    const pem = publicKeyAt(key.jwk).object.export({ format: 'pem', type: 'spki' });
    const file = {
      ...this.descriptionOf(shop.service),
      intents: offers,
      // As UIM's reference programs write a key: base64url of the PEM, padded.
      'uim-public-key': Buffer.from(pem).toString('base64').replaceAll('+', '-').replaceAll('/', '_'),
      'uim-policy-file': policy,
      'uim-api-discovery': search,
      'uim-api-execute': execute,
    };
    const bytes = await inTurns(jsonInSteps(file));
    return { bytes, etag: `"${digestOf(bytes)}"` };
  }

  private offersOf(shop: Shop, intents: Intent[]): Promise<object[]> {
    return inTurns(mapInSteps(intents, (intent) => listed(this.offer(shop, intent))));
  }

  private offer({ service, terms }: Shop, intent: Intent): IntentOffer {
    return offerOf(intent, this.settings.issuer, terms ? quoteOf(terms, targetOf(intent, service.issuers)) : {});
  }

  private descriptionOf({ description }: ServiceRow): ServiceDescription {
    const { issuer } = this.settings;
    const name = new URL(issuer).hostname;
    return description ?? { 'service-info': { name, description: `The intents of ${name}.`, service_url: issuer } };
  }
}

/** One string of a TXT record holds at most 255 bytes. */
const asTxtStrings = (ascii: string): string =>
  (ascii.match(/.{1,255}/g) ?? []).map((part) => JSON.stringify(part)).join(' ');
