import { randomUUID } from 'node:crypto';
import { decodeJwt } from 'jose';
import { digestInUri } from '../../domain/kernel/ids.js';
import { scopeFor } from '../../domain/tokens/scope.js';
import { digestOf } from '../../lib/digest.js';
import { SECOND } from '../../lib/time.js';
import type { Duty, Limit, Money, Notice as WireNotice } from '../wire.js';
import { discover, type Service } from './discover.js';
import { AgentError } from './error.js';
import { ask, noAnswer, waitForReset, refusalIn, TRIES, unlessAborted } from './http.js';
import type { AgentKey } from './key.js';
import { type Notice, noticeOf, NoticeWatch } from './notice.js';
import { fetchOffer, isDigest, type Offer, type Terms } from './terms.js';
import { hold, TokenHolder, type Held } from './token-holder.js';

export interface AgentOptions {
  /** The URL of the service, or of its authority. */
  url: string;
  id: string;
  key: AgentKey;
  /** Asked before signing a version that is not yet accepted. Without it, no such version is signed. */
  accept?: (terms: Terms) => boolean | Promise<boolean>;
  /** The digests of versions that were accepted before. One that has been replaced serves until its end. */
  accepted?: readonly string[];
  /** Told once of new terms that the agent has yet to sign, and again if their deadline moves. */
  onNotice?: (notice: Notice) => unknown;
  /** A public policy's name, or a version's digest; `default` if left out. */
  policy?: string;
  /** Signed with the terms, which may read it. */
  purpose?: string;
  /** Narrows the token to these intents. */
  intents?: readonly string[];
  /** How long one call may wait for a rate limit to pass; 10 seconds if left out. */
  maxWaitMs?: number;
}

export interface Usage {
  agent_id: string;
  limits: (Limit & { policy: string; rule: string; target: string | null })[];
  /** All charges so far, less credits. */
  charges: Money[];
  /** Those charges, less payments. */
  balances: Money[];
  credit_limit: Money | null;
  duties: Duty[];
  /** The versions that the agent may sign. */
  policies: {
    name: string;
    version: number;
    digest: string;
    uri: string;
    status: 'pending' | 'in_effect' | 'under_notice';
  }[];
  notices: WireNotice[];
}

interface Issued {
  'uim-pat': string;
}

/** A request that can be sent more than once. */
interface Hop {
  url: URL;
  method: string;
  headers: Headers;
  body: Uint8Array | undefined;
}

const REDIRECTS = [301, 302, 303, 307, 308];
const ABOUT_BODY = ['content-encoding', 'content-language', 'content-length', 'content-location', 'content-type'];
const CREDENTIALS = ['authorization', 'cookie', 'proxy-authorization'];
const MOST_REDIRECTS = 20;

/** One agent's dealings with one service. Whatever stops it is thrown as an `AgentError`. */
export class Agent {
  readonly #tokens = new TokenHolder({
    sign: () => this.signIfAccepted(),
    renew: (held) => this.renew(held),
    onNew: () => this.#watch?.onNewToken(),
  });
  private readonly accepted: Set<string>;
  readonly #watch: NoticeWatch | undefined;
  private policy: string;
  private service: Service | undefined;
  private discovering: Promise<Service> | undefined;

  constructor(private readonly options: AgentOptions) {
    this.accepted = new Set(options.accepted);
    this.policy = options.policy ?? 'default';
    this.#watch = options.onNotice && new NoticeWatch(() => this.notice(), options.onNotice);
  }

  /** The service and its intents, as they are now. */
  async discover(): Promise<Service> {
    this.discovering ??= discover(this.service?.issuer ?? this.options.url).finally(
      () => (this.discovering = undefined),
    );
    return (this.service = await this.discovering);
  }

  /** The terms on offer now. Reading them signs nothing. */
  async terms(): Promise<Terms> {
    return (await this.offer()).terms;
  }

  /** The new terms that the agent has yet to sign, if there are any, and its deadline. */
  async notice(): Promise<Notice | undefined> {
    const { policies, notices } = await this.usage();
    const name = nameOf(await this.token(), policies);
    const notice = notices.find(({ policy }) => policy === (name ?? policy));
    return notice && noticeOf(notice, (await this.offer(notice.digest)).terms);
  }

  /** Accepts exactly these terms, signs them and gives a token. Until they take effect, it is under the present ones. */
  async sign({ digest }: Pick<Terms, 'digest'>): Promise<string> {
    this.accepted.add(digest);
    return this.#tokens.keep(await this.present(await this.offer(digest))).token;
  }

  /** A good token: the one at hand, a renewal of it, or one from a new signature. Do not renew it yourself. */
  async token(): Promise<string> {
    return (await this.#tokens.current()).token;
  }

  /**
   * Like the global `fetch`, for the service's own addresses, with the token and any request signature added. A relative URL is
   * at the `service_url`. A refusal is thrown; any other response is returned.
   */
  readonly fetch = async (input: string | URL | Request, init?: RequestInit): Promise<Response> => {
    const base = (await unlessAborted(this.known(), init?.signal)).url;
    const request = new Request(input instanceof Request ? input : new URL(input, base), init);
    const { method, headers, signal, redirect } = request;
    const body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
    let hop: Hop = { url: new URL(request.url), method, headers, body };
    if (!(await this.isOwn(hop.url))) {
      throw new AgentError('request', `${hop.url.origin} is not an address of ${base}, so it gets no token.`);
    }
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      const response = await this.call(hop, { ...init, signal });
      const next = redirect === 'manual' ? undefined : hopAfter(hop, response);
      if (!next) return response;
      await response.body?.cancel();
      if (redirect === 'error') break;
      // After leaving the service, no redirect gets the token, so another site cannot redirect back into a paid call.
      if (!(await this.known()).origins.includes(next.url.origin)) return fetch(next.url, { ...init, ...next, signal });
      hop = next;
    }
    throw new AgentError('service', `${request.url} redirects more often than is allowed.`);
  };

  /** Runs an intent through the authority, and gives its backend's response. */
  async execute(
    intent_uid: string,
    parameters: object = {},
    init: Pick<RequestInit, 'signal'> = {},
  ): Promise<Response> {
    return this.fetch(`${(await unlessAborted(this.known(), init.signal)).issuer}/uim/execute`, {
      ...init,
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ intent_uid, parameters }),
    });
  }

  usage(): Promise<Usage> {
    return this.withToken(({ token }) => this.askIssuer('/pat/usage', { token }));
  }

  /** Declares that a `declarable` duty is met. */
  declare(dutyId: string, evidence?: unknown): Promise<Duty> {
    const path = `/pat/duties/${encodeURIComponent(dutyId)}`;
    return this.withToken(({ token }) => this.askIssuer(path, { token, body: { evidence } }));
  }

  private async known(): Promise<Service> {
    return this.service ?? this.discover();
  }

  private async isOwn({ origin }: URL): Promise<boolean> {
    return (await this.known()).origins.includes(origin) || (await this.discover()).origins.includes(origin);
  }

  private async askIssuer<Reply>(path: string, question: { body?: object; token?: string }): Promise<Reply> {
    return ask((await this.known()).issuer + path, question);
  }

  private async offer(policy = this.policy): Promise<Offer> {
    return fetchOffer((await this.known()).issuer, policy);
  }

  private async signIfAccepted(): Promise<Held> {
    const tried = new Set<string>();
    try {
      return await this.signOffer(tried);
    } catch (error) {
      const held = isAboutTerms(error) && (await this.signOtherAccepted(tried));
      if (held) return held;
      throw error;
    }
  }

  /** Only the service knows which version still binds the agent, so each is tried, the latest accepted first. */
  private async signOtherAccepted(tried: Set<string>): Promise<Held | undefined> {
    for (const digest of [...this.accepted.difference(tried)].filter(isDigest).reverse()) {
      try {
        const held = await this.present(await this.offer(digest));
        if (isDigest(this.policy)) return held;
        // The list may hold versions of the agent's other policies too.
        const { policies } = await this.askIssuer<Usage>('/pat/usage', { token: held.token });
        if (nameOf(held.token, policies) === this.policy) return held;
      } catch (error) {
        if (!isAboutTerms(error)) throw error;
      }
    }
    return undefined;
  }

  private async signOffer(tried: Set<string>): Promise<Held> {
    const offer = await this.offer();
    const { digest, uri } = offer.terms;
    tried.add(digest);
    if (this.accepted.has(digest)) return this.present(offer);
    if ((await this.options.accept?.(offer.terms)) !== true) {
      throw new AgentError('terms', `The terms at ${uri} are not accepted, so they were not signed.`);
    }
    this.accepted.add(digest);
    // Fetch the terms again: their nonce may have expired while a person read them.
    return this.present(await this.offer(digest));
  }

  private async present({ terms, document }: Offer): Promise<Held> {
    const { id, key, purpose, intents } = this.options;
    if (!this.accepted.has(terms.digest))
      throw new AgentError('terms', 'The service sent other terms than those accepted.');
    // `aud` keeps one service from passing the signature on to another.
    const signed_policy = key.sign({ ...document, iss: id, aud: (await this.known()).issuer, purpose });
    const body = { agent_id: id, signed_policy, agent_public_key: key.publicPem, scope: intents?.map(scopeFor) };
    return hold((await this.askIssuer<Issued>('/pat/issue', { body }))['uim-pat'], terms.signsCalls);
  }

  private async renew({ token, signsCalls }: Held): Promise<Held> {
    try {
      return hold((await this.askIssuer<Issued>('/pat/renew', { token, body: {} }))['uim-pat'], signsCalls);
    } catch (error) {
      if (isAboutTerms(error) && isDigest(this.policy)) {
        // Only a token's holder can learn which version has replaced a private one.
        const { policies } = await this.askIssuer<Usage>('/pat/usage', { token });
        const current = policies.find(({ status }) => status === 'in_effect');
        if (current && policies.every(({ name }) => name === current.name)) this.policy = current.digest;
      }
      throw error;
    }
  }

  /** Tries again only after a refusal, which is never charged: with a new token, a signature, or when a limit passes soon. */
  private async withToken<Result>(attempt: (held: Held) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    let replaced = false;
    let deadline: number | undefined;
    for (let tries = 1; ; tries++) {
      const held = await unlessAborted(this.#tokens.current(), signal);
      try {
        return await attempt(held);
      } catch (error) {
        if (!(error instanceof AgentError) || tries === TRIES) throw error;
        deadline ??= Date.now() + (this.options.maxWaitMs ?? 10 * SECOND);
        if (error.blocker === 'token' && !replaced) {
          this.#tokens.drop(held);
          replaced = true;
        } else if (!held.signsCalls && asksForSignature(error)) {
          // A token can outlast the start of terms that were signed early, perhaps before a restart.
          held.signsCalls = true;
        } else if (!(await waitForReset(error, deadline, signal))) throw error;
      }
    }
  }

  private async call(
    { url, method, headers: given, body }: Hop,
    init: RequestInit & { signal: AbortSignal },
  ): Promise<Response> {
    const { signal } = init;
    const { issuer } = await this.known();
    return this.withToken(async ({ token, signsCalls, skew }) => {
      const headers = new Headers(given);
      headers.set('authorization', `Bearer ${token}`);
      if (signsCalls) {
        const iat = Math.floor((Date.now() + skew) / SECOND);
        const claims = { aud: issuer, iat, jti: randomUUID(), digest: digestOf(body ?? '') };
        headers.set('uim-signature', this.options.key.sign(claims));
      }
      const response = await fetch(url, { ...init, method, headers, body, redirect: 'manual' }).catch(
        (cause: unknown) => {
          throw signal.aborted
            ? cause
            : noAnswer(url.href, cause, ' The call may have been charged, so it is not repeated.');
        },
      );
      this.#watch?.onAnswer(response.headers);
      const refusal = await refusalIn(response);
      if (refusal) throw refusal;
      return response;
    }, signal);
  }
}

const isAboutTerms = (error: unknown): boolean => error instanceof AgentError && error.blocker === 'terms';

const asksForSignature = ({ blocker, reasons }: AgentError): boolean =>
  blocker === 'policy' && reasons.some(({ message }) => message.includes('UIM-Signature'));

/** The name of the policy that a token is under, unless its version has ended. */
function nameOf(token: string, policies: Usage['policies']): string | undefined {
  const own = digestInUri(decodeJwt<{ pol: string }>(token).pol);
  return policies.find(({ digest }) => digest === own)?.name;
}

/** Where a response redirects to, by the Fetch Standard's rules. */
function hopAfter(hop: Hop, { status, headers: answered }: Response): Hop | undefined {
  const location = answered.get('location');
  if (location === null || !REDIRECTS.includes(status) || !URL.canParse(location, hop.url.href)) return undefined;
  const url = new URL(location, hop.url);
  if (!/^https?:$/.test(url.protocol)) return undefined;
  const becomesGet = status === 303 ? hop.method !== 'HEAD' : status < 303 && hop.method === 'POST';
  const headers = new Headers(hop.headers);
  if (url.origin !== hop.url.origin) for (const name of CREDENTIALS) headers.delete(name);
  if (!becomesGet) return { ...hop, url, headers };
  for (const name of ABOUT_BODY) headers.delete(name);
  return { url, method: 'GET', headers, body: undefined };
}
