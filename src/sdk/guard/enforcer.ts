import { randomUUID } from 'node:crypto';
import { decodeJwt } from 'jose';
import type { Answer } from '../../domain/decisions/authorize.js';
import { scopeFor } from '../../domain/tokens/scope.js';
import { SIGNATURE_LENGTH } from '../../domain/terms/call.js';
import { callHeaders, denialOf } from '../../domain/decisions/reply.js';
import { Refusal, REFUSALS } from '../../lib/refusal.js';
import { DAY, SECOND } from '../../lib/time.js';
import { bodyDigestOf } from './body.js';
import { Link } from './link.js';
import { Unreachable } from './unreachable.js';
import { rawOf, sendJson } from './reply.js';
import type { Admission, Facts, GuardedRequest, GuardedResponse, GuardOptions, ResourceMetadata } from './types.js';

/** An allowed call whose outcome is still open. */
export interface Pass {
  admission: Admission;
  /** Reports the outcome, if there is anything to report and nothing has been. */
  settle: (failed: boolean) => void;
}

interface Introspection {
  active: boolean;
  sub: string;
  aud: string;
  iss: string;
}

const WELL_KNOWN = '/.well-known/oauth-protected-resource';
/** In seconds; longer than `Link` keeps retrying a request. */
const RETRIES_END = 300;
const NO_RAW_BODY =
  "A signed request's body is not at hand, so its signature counts as invalid. In Express, put " +
  'express.json({ verify: keepRawBody }) before the guard; in NestJS, create the application with rawBody: true.';

export const scopesOf = (token: string): string[] => decodeJwt<{ scope: string[] }>(token).scope;

export const isSameUrl = (a: string, b: string): boolean => a.replace(/\/$/, '') === b.replace(/\/$/, '');

export function tokenOf({ headers }: GuardedRequest): string {
  const token = /^Bearer +(\S+)$/i.exec(String(headers.authorization))?.[1];
  if (token) return token;
  throw new Refusal('token_missing', 'Send a PAT as `Authorization: Bearer`.');
}

/** The core of every framework adapter: gets decisions and reports outcomes. Pass what its methods throw to `refuse`. */
export class Enforcer {
  readonly resource: string;
  readonly metadataPath: string;
  private readonly metadataUrl: string;
  private readonly link: Link;
  private readonly timeoutMs: number;
  private readonly onError: (error: Error) => void;
  private readonly underway = new Set<Promise<unknown>>();
  private issuer: string | undefined;
  private toldOfRawBody = false;

  constructor({ authority, apiKey, resource, timeoutMs = 2 * SECOND, onError }: GuardOptions) {
    if (!apiKey || !/^\S+$/.test(apiKey.trim()))
      throw new TypeError('`apiKey` must be an API key with the role enforcer.');
    const { origin, pathname } = urlIn('resource', resource);
    const path = pathname.replace(/\/$/, '');
    this.resource = origin + path;
    this.metadataPath = WELL_KNOWN + path;
    this.metadataUrl = origin + this.metadataPath;
    this.link = new Link(urlIn('authority', authority), apiKey.trim());
    this.timeoutMs = timeoutMs;
    this.onError = onError ?? ((error) => console.error(`pat-authority: ${error.message}`));
  }

  ask<Reply>(path: string, body?: object): Promise<Reply> {
    return this.inTime(this.link.ask<Reply>(path, body));
  }

  async metadata(): Promise<ResourceMetadata> {
    // The authority's public name may not be the address at which we reach it.
    this.issuer ??= (await this.ask<{ issuer: string }>('/.well-known/oauth-authorization-server')).issuer;
    // There is no `scopes_supported`: a client would ask for them all, and be refused for one that its policy lacks.
    return {
      resource: this.resource,
      authorization_servers: [this.issuer],
      bearer_methods_supported: ['header'],
      resource_policy_uri: `${this.issuer}/uim-policy.json`,
    };
  }

  /** The agent that holds a good token for this resource. It costs the agent nothing. */
  async identify(token: string): Promise<string> {
    const { active, sub, aud, iss } = await this.ask<Introspection>(
      '/oauth/introspect',
      new URLSearchParams({ token }),
    );
    if (!active) throw new Refusal('token_invalid', 'The token is invalid, expired or revoked.');
    if (aud === iss || isSameUrl(aud, this.resource)) return sub;
    throw new Refusal('token_invalid', `The token is only for "${aud}".`);
  }

  /** Spends a call. `response` gets the limit headers whatever the answer, and its end settles an allowed call. */
  async admit(
    call: Facts & { token: string; intent_uid: string; isFailure: (status: number) => boolean },
    request: GuardedRequest,
    response: GuardedResponse,
  ): Promise<Pass> {
    const { token, intent_uid, context, trust, isFailure } = call;
    const answer = await this.decide({ token, intent_uid, context, trust, ...this.signatureOf(request) });
    const { allowed, code, record, agent_id, charges, duties } = answer;
    const raw = rawOf(response);
    const { link, ...headers } = callHeaders(answer, Date.now());
    for (const [name, value] of Object.entries(headers)) raw.setHeader(name, value);
    // The service may have set links of its own.
    if (link) raw.appendHeader('link', String(link));
    if (record !== null) raw.setHeader('x-pat-record', record);
    if (!allowed || record === null || agent_id === null) {
      // List the token's current scopes too, or a client that asks for the missing one would lose them.
      const scope =
        code === REFUSALS.out_of_scope.uim ? [...scopesOf(token), scopeFor(intent_uid)].join(' ') : undefined;
      throw denialOf(answer, { scope, replayed: undefined });
    }
    const settle = this.settlerOf(answer);
    if (raw.destroyed) {
      settle(true);
      throw new Refusal('malformed', 'The caller hung up before its call was run.');
    }
    raw.on('close', () => settle(Boolean(raw.errored) || isFailure(raw.statusCode)));
    return { admission: { agentId: agent_id, record, charges, duties }, settle };
  }

  /** Answers as the authority's own routes do. Whatever went wrong, the call is not run. */
  refuse(response: GuardedResponse, error: unknown): void {
    const { code, message, details } = error instanceof Refusal ? error : this.refusalFor(error as Error);
    const { status, uim } = REFUSALS[code];
    const challenge = challengeFor(code, details.scope);
    if (challenge !== undefined) {
      rawOf(response).setHeader('www-authenticate', `Bearer ${challenge}resource_metadata="${this.metadataUrl}"`);
    }
    sendJson(response, status, { error: { code: uim, message, details } });
  }

  tell(error: unknown): void {
    this.onError(error as Error);
  }

  async close(): Promise<void> {
    while (this.underway.size) await Promise.all(this.underway);
    await this.link.close();
  }

  private refusalFor(error: Error): Refusal {
    this.tell(error);
    return error instanceof Unreachable
      ? new Refusal('unavailable', 'The authority cannot be reached, so the call was not run.')
      : new Refusal('internal', 'The call could not be decided, so it was not run.');
  }

  private signatureOf(request: GuardedRequest): { signature: string; body_digest?: string } | undefined {
    const signature = request.headers['uim-signature'];
    if (typeof signature !== 'string') return undefined;
    if (signature.length > SIGNATURE_LENGTH) {
      throw new Refusal('invalid_request', `UIM-Signature is longer than ${SIGNATURE_LENGTH} characters.`);
    }
    const body_digest = bodyDigestOf(request);
    if (body_digest === undefined && !this.toldOfRawBody) {
      this.toldOfRawBody = true;
      this.tell(new Error(NO_RAW_BODY));
    }
    return { signature, body_digest };
  }

  private async decide(question: object): Promise<Answer> {
    // The guard makes the idempotency key itself, so an agent cannot reuse one to run a call twice for one charge.
    const body = { ...question, audience: this.resource, idempotency_key: randomUUID(), idempotency_ttl: RETRIES_END };
    const asked = this.link.decide(body);
    try {
      return await this.inTime(asked);
    } catch (error) {
      this.inBackground(this.creditIfCharged(asked, body).catch((cause: unknown) => this.tell(cause)));
      throw error;
    }
  }

  /** The authority may have charged a call that the guard refused because the decision came late or was lost. */
  private async creditIfCharged(asked: Promise<Answer>, body: object): Promise<void> {
    const late = await asked.catch((error: unknown) =>
      // A dry run finds the first answer, and spends nothing if there was none.
      error instanceof Unreachable && error.mayHaveActed
        ? this.link.decide({ ...body, dry_run: true }, true)
        : undefined,
    );
    if (late?.allowed && late.record !== null) this.settlerOf(late)(true);
  }

  private settlerOf({ record, metered }: Answer): Pass['settle'] {
    const started = performance.now();
    let reported = false;
    return (failed) => {
      if (reported || !(failed || metered)) return;
      reported = true;
      const outcome = failed ? 'failed' : 'succeeded';
      const metered_ms = metered && Math.min(Math.ceil(performance.now() - started), DAY);
      this.inBackground(
        this.link.ask('/v1/outcomes', { record, outcome, metered_ms }, true).catch((cause: unknown) => {
          const what = JSON.stringify({ record, outcome, metered_ms });
          this.tell(new Error(`The outcome ${what} was not recorded. ${(cause as Error).message}`, { cause }));
        }),
      );
    };
  }

  private inBackground(work: Promise<unknown>): void {
    const tracked = work.finally(() => this.underway.delete(tracked));
    this.underway.add(tracked);
  }

  private inTime<Reply>(asked: Promise<Reply>): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const late = (): void => reject(new Unreachable(`The authority did not answer within ${this.timeoutMs} ms.`));
      const timer = setTimeout(late, this.timeoutMs);
      void asked.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}

/** RFC 6750, section 3: a request that had no token is told of no error. */
function challengeFor(code: Refusal['code'], scope: unknown): string | undefined {
  if (typeof scope === 'string') return `error="insufficient_scope", scope="${scope}", `;
  if (code === 'token_missing') return '';
  return REFUSALS[code].status === 401 ? 'error="invalid_token", ' : undefined;
}

function urlIn(option: string, text: string): URL {
  if (/^https?:\/\/[^?#]+$/i.test(text) && URL.canParse(text)) return new URL(text);
  throw new TypeError(`\`${option}\` must be an http or https URL with no query, and is "${text}".`);
}
