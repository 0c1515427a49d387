// The bulk of the ledger: agents that call at random, and come back at the very moment when something changes.
import assert from 'node:assert/strict';
import { policyOf } from '../../test/support/policies.js';
import { Customer } from './customer.js';
import { DAY, END, HOUR, MINUTE, SECOND, START } from './timeline.js';

export interface Plan {
  /** The policy's rules, by the time at which they are published. */
  versions: Record<string, object>;
  grace?: string;
  /** Each agent's settings, with its signed `purpose` and the time `from` which it calls. */
  agents: object[];
  intents?: string[];
  /** Further members of a call. */
  request?: (random) => object;
  /** Times at which each agent calls each intent until its short limits are spent. */
  rushes?: string[];
  /** Times around which the first agent calls each intent. */
  boundaries?: string[];
  payments?: [amount: string, currency: string][];
  /** Whether to call around the end of each period that a fee has paid for. */
  fees?: boolean;
}

const ALGORITHMS = ['ES256', 'EdDSA', 'RS256'];
const VISITS = 14;
const PAUSES = [0, 0, 0, 400, SECOND, 10 * SECOND, MINUTE, HOUR];

/** For one agent and intent. Each call at a boundary finds the next boundary, so they must be rationed. */
const MOST_BOUNDARIES = 2;

class Visitor {
  private readonly boundaries = new Map<string, Set<number>>();
  private paymentCount = 0;

  constructor(
    private readonly customer: Customer,
    private readonly plan: Plan,
  ) {
    Object.assign(this, { random: customer.random, ...customer.world });
  }

  async call(intent) {
    const answer = await this.customer.ask(intent, this.plan.request?.(this.random));
    if (!answer) return;
    if (answer.allowed) await this.reportOutcome(answer);
    for (const { remaining, reset_at, period } of answer.limits) {
      if (!remaining && reset_at) this.returnAt(Date.parse(reset_at), intent, `limit ${period}`);
    }
    for (const { action, due_at } of answer.duties) if (due_at) this.returnAt(Date.parse(due_at), intent, action);
    if (this.plan.fees && answer.charges.length) {
      const { counters = [] } = await this.authority.must('GET', `/v1/records/${answer.record}`);
      for (const { id, until } of counters) if (until) this.returnAt(until, intent, id);
    }
    for (const duty of answer.duties) if (this.random.chance(answer.allowed ? 0.15 : 0.7)) await this.fulfil(duty);
  }

  private returnAt(time, intent, cause) {
    const key = `${intent} ${cause}`;
    const times = this.boundaries.get(key) ?? new Set();
    if (times.has(time) || times.size === MOST_BOUNDARIES) return;
    this.boundaries.set(key, times.add(time));
    this.timeline.around(time, () => this.call(intent));
  }

  private async reportOutcome({ record, metered, charges }) {
    const { random } = this;
    if (!metered && !random.chance(charges.length ? 0.2 : 0.02)) return;
    const outcome = random.pick(['succeeded', 'failed']);
    const metered_ms = metered && random.pick([1000, 2000]);
    await this.authority.must('POST', '/v1/outcomes', { record, outcome, metered_ms });
  }

  private async fulfil({ id, declarable }) {
    const { authority, customer, random } = this;
    const body = { evidence: { url: 'https://example.com/evidence' } };
    if (declarable) {
      const reply = await authority.request('POST', `/pat/duties/${id}`, body, customer.pat);
      assert.equal(reply.status, 200, reply.text);
    }
    if (!declarable || random.chance(0.2)) await authority.must('POST', `/v1/duties/${id}/fulfilments`, body);
  }

  async pay() {
    const [amount, currency] = this.random.pick(this.plan.payments);
    const reference = `invoice-${++this.paymentCount}`;
    await this.authority.must('POST', `${this.customer.path}/payments`, { amount, currency, reference });
  }

  async callEach(times = 1) {
    for (const intent of new Set(this.plan.intents)) for (let call = 0; call < times; call++) await this.call(intent);
  }

  /** A few calls of one intent, close enough together to meet its limits. */
  planVisit(start) {
    const { random, timeline, plan } = this;
    const intent = random.pick(plan.intents);
    let time = start;
    for (let left = random.between(2, 6); left > 0; left--, time += random.pick(PAUSES)) {
      timeline.at(time, () => this.call(random.chance(0.8) ? intent : random.pick(plan.intents)));
    }
    if (plan.payments && random.chance(0.6)) timeline.at(time, () => this.pay());
    if (!random.chance(0.15)) return;
    // Only a token that was signed for has time left in its chain.
    timeline.at(start - HOUR, () => this.customer.signUp());
    timeline.at(start + SECOND, () => this.customer.pat && this.customer.renew());
  }
}

export async function publish(world, name, rules, query = '') {
  const policy = policyOf({ uid: `https://example.com/policies/${name}`, ...rules });
  world.digests[name] = (await world.authority.publish(name, policy, query)).digest;
}

export async function planTraffic(world, name: string, plan: Plan) {
  const { timeline, customers } = world;
  const { start, ...later } = plan.versions;
  await publish(world, name, start);
  const query = plan.grace && `?grace=${plan.grace}`;
  for (const [time, rules] of Object.entries(later)) timeline.at(time, () => publish(world, name, rules, query));

  for (const [place, { from, ...settings }] of plan.agents.entries()) {
    const id = `${name}-${place + 1}`;
    const alg = ALGORITHMS[Object.keys(customers).length % ALGORITHMS.length];
    const customer = (customers[id] = await Customer.enrol(world, id, name, { alg, ...settings }));
    const visitor = new Visitor(customer, plan);
    const first = from ? Date.parse(from) : START;
    timeline.at(first, () => visitor.callEach());
    for (let visit = 0; visit < VISITS; visit++) {
      visitor.planVisit(Math.ceil(customer.random.between(first, END - DAY) / SECOND) * SECOND);
    }
    for (const time of plan.rushes ?? []) timeline.at(time, () => visitor.callEach(5));
    if (place > 0) continue;
    for (const time of plan.boundaries ?? []) timeline.around(time, () => visitor.callEach());
    // A day on, the agent is in the grace period or has signed again.
    for (const time of Object.keys(later)) timeline.at(Date.parse(time) + DAY, () => visitor.callEach(2));
  }
}
