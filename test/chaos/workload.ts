import { randomUUID } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { decodeJwt } from 'jose';
import { Agent, BILLING } from '../support/agent.js';
import type { Authority } from '../support/authority.js';
import { SEARCH } from '../support/policies.js';
import { ISSUER } from '../support/replicas.js';
import type { Cluster } from './cluster.js';
import { succeeded, type Exchange, type History, type Request } from './history.js';
import { CALL_ID, PLANS, termsOf } from './plans.js';
import type { Random } from './random.js';

const REVOCATIONS = ['jti', 'agent_id', 'key_thumbprint', 'policy', 'version'];

/** How often a client does each thing, out of their sum. */
const WEIGHTS = {
  call: 110,
  retriedCall: 24,
  reportOutcome: 14,
  signUp: 10,
  takeOAuthToken: 6,
  renew: 2,
  pay: 4,
  fetchCheckpoint: 4,
  revoke: 3,
  enrol: 2,
  publish: 1,
};
const ACTS = Object.entries(WEIGHTS).flatMap(([act, weight]) => Array<string>(weight).fill(act));

interface Tenant {
  agent: Agent;
  plan: string;
  thumbprint: string;
  /** Oldest first. */
  tokens: string[];
}

/** What all clients know. */
export class World {
  /** By plan. */
  readonly tenants = new Map<string, Tenant>();
  readonly digests = new Map<string, string>();
  readonly allowed: number[] = [];
  revocations = 0;

  constructor(
    readonly cluster: Cluster,
    readonly history: History,
  ) {}
}

/** One client of many, doing a seeded mix of all that agents, services and administrators do. */
export class Client {
  constructor(
    private readonly world: World,
    private readonly random: Random,
  ) {}

  async prepare(): Promise<void> {
    const { cluster, digests, tenants } = this.world;
    await cluster.replicas[0].addIntent(SEARCH);
    for (const plan of Object.keys(PLANS)) {
      digests.set(plan, (await cluster.replicas[0].publish(plan, termsOf(plan, '0.01'))).digest);
      for (let tries = 0; !tenants.has(plan); tries++) {
        if (tries === 20) throw new Error('No agent could sign up, although no fault has been inflicted.');
        await this.enrol({ plan });
      }
    }
  }

  async work(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) await this[this.random.pick(ACTS)](this.random.pick([...this.world.tenants.values()]));
  }

  async call(tenant: Tenant): Promise<void> {
    const exchange = await this.send(callWith(this.tokenOf(tenant), { dry_run: this.random.chance(0.1) }));
    if (exchange.body?.allowed && exchange.body.record) this.world.allowed.push(exchange.body.record);
    if (exchange.body?.code === 'UIM-AUT-001' && this.random.chance(0.3)) await this.signUp(tenant);
  }

  async retriedCall(tenant: Tenant): Promise<void> {
    await this.sendTwice(callWith(this.tokenOf(tenant), { idempotency_key: randomUUID() }));
  }

  async reportOutcome(): Promise<void> {
    const record = this.world.allowed.pop();
    if (record === undefined) return;
    const outcome = this.random.pick(['failed', 'succeeded']);
    await this.sendTwice(post('outcome', '/v1/outcomes', { record, outcome }, { decision: record, outcome }));
  }

  async pay({ agent }: Tenant): Promise<void> {
    const payment = { amount: this.random.pick(['0.01', '0.07']), currency: 'USD', reference: randomUUID() };
    await this.sendTwice(post('payment', `${agent.path}/payments`, payment, { ...payment, agent_id: agent.id }));
  }

  async signUp(tenant: Tenant): Promise<void> {
    const { agent, plan } = tenant;
    const path = `/uim-policy.json?digest=${this.world.digests.get(plan)}`;
    const offer = await this.send({ kind: 'offer', asked: {}, send: (to) => to.request('GET', path) });
    if (!succeeded(offer)) return;
    const body = { agent_id: agent.id, agent_public_key: agent.pem, signed_policy: await agent.sign(offer.body) };
    await this.buyToken(tenant, (to) => to.request('POST', '/pat/issue', body));
  }

  async takeOAuthToken(tenant: Tenant): Promise<void> {
    const form = { grant_type: 'client_credentials', ...(await tenant.agent.assertion()) };
    await this.buyToken(tenant, (to) => to.form('/oauth/token', form));
  }

  /** The second of the two renewals revokes the chain. */
  async renew(tenant: Tenant): Promise<void> {
    const token = this.tokenOf(tenant);
    await this.buyToken(tenant, (to) => to.request('POST', '/pat/renew', undefined, token));
  }

  /** Takes each kind in turn, and tries the token on every replica straight after. */
  async revoke(tenant: Tenant): Promise<void> {
    const { agent, plan, thumbprint } = tenant;
    const token = tenant.tokens.at(-1);
    const kind = REVOCATIONS[this.world.revocations++ % REVOCATIONS.length];
    const versions = this.world.history.acknowledged('policy').filter(({ asked }) => asked.policy === plan);
    const subject = {
      jti: { jti: decodeJwt(token).jti },
      agent_id: { agent_id: agent.id },
      key_thumbprint: { key_thumbprint: thumbprint },
      policy: { policy: plan },
      version: { policy: plan, version: versions.at(-1)?.body.version ?? 1 },
    }[kind];
    await this.send(post('revocation', '/v1/revocations', { ...subject, reason: kind }, { ...subject, reason: kind }));
    const { cluster, history } = this.world;
    await Promise.all(
      cluster.serving.map((to) => history.send(to, callWith(token, { dry_run: this.random.chance(0.5) }))),
    );
    await (kind === 'key_thumbprint' ? this.enrol(tenant) : this.signUp(tenant));
  }

  /** A new agent takes the plan's place, so that quotas and credit run out again and again. */
  async enrol({ plan }: Pick<Tenant, 'plan'>): Promise<void> {
    const agent = new Agent({ url: ISSUER });
    const record = { public_key: agent.pem, billing: BILLING, policies: [plan], ...PLANS[plan].settings };
    const asked = { agent_id: agent.id, policies: [plan] };
    const exchange = await this.send({ kind: 'agent', asked, send: (to) => to.admin('PUT', agent.path, record) });
    if (!succeeded(exchange)) return;
    const tenant = { agent, plan, thumbprint: exchange.body.key_thumbprint, tokens: [] };
    await this.signUp(tenant);
    if (tenant.tokens.length) this.world.tenants.set(plan, tenant);
  }

  async publish({ plan }: Tenant): Promise<void> {
    const terms = termsOf(plan, this.random.between(0.01, 0.03).toFixed(5));
    const send = async (to: Authority) => {
      const reply = await to.admin('PUT', `/v1/policies/${plan}`, terms);
      if (reply.body.digest) this.world.digests.set(plan, reply.body.digest);
      return reply;
    };
    // Until it has an answer, nobody knows which version to sign.
    for (let tries = 0; tries < 20; tries++) {
      if (succeeded(await this.send({ kind: 'policy', asked: { policy: plan }, send }))) return;
      await setTimeout(200);
    }
  }

  async fetchCheckpoint(): Promise<void> {
    await this.send({ kind: 'checkpoint', asked: {}, send: (to) => to.admin('GET', '/v1/ledger/checkpoint') });
  }

  private async buyToken({ agent, tokens }: Tenant, send: Request['send']): Promise<void> {
    const exchanges = await this.sendTwice({ kind: 'token', asked: { agent_id: agent.id }, send });
    tokens.push(...exchanges.filter(succeeded).map(tokenIn));
  }

  private tokenOf({ tokens }: Tenant): string {
    return this.random.chance(0.8) ? tokens.at(-1) : this.random.pick(tokens.slice(-5));
  }

  private send(request: Request): Promise<Exchange> {
    const { cluster, history } = this.world;
    return history.send(this.random.pick(cluster.serving.length ? cluster.serving : cluster.replicas), request);
  }

  /** To two replicas, either at once or as a retry. */
  private async sendTwice(request: Request): Promise<Exchange[]> {
    const { cluster, history } = this.world;
    const repeated = { id: randomUUID(), ...request };
    const [one, other = one] = this.random.shuffled(cluster.serving.length ? cluster.serving : cluster.replicas);
    const first = history.send(one, repeated);
    if (this.random.chance(0.5)) await first;
    return Promise.all([first, history.send(other, repeated)]);
  }
}

export const tokenIn = ({ body }: Exchange): string => body['uim-pat'] ?? body.access_token;

const post = (kind: Request['kind'], path: string, body: object, asked: Request['asked']): Request => ({
  kind,
  asked,
  send: (to) => to.admin('POST', path, body),
});

function callWith(token: string, options: { dry_run?: boolean; idempotency_key?: string }): Request {
  const context = { [CALL_ID]: randomUUID() };
  const { jti, sub: agent_id } = decodeJwt(token);
  const body = { token, intent_uid: SEARCH, context, ...options };
  return { ...post('call', '/v1/authorize', body, { jti, agent_id, context }), dryRun: options.dry_run };
}
