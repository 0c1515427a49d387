/** The domain's own commands, on so few agents and keys that they often meet. */
import { NEW_AGENT, saveAgent } from '../../src/domain/agents/agent.js';
import { recordOutcome } from '../../src/domain/billing/outcome.js';
import { recordPayment } from '../../src/domain/billing/payment.js';
import { saveIntent } from '../../src/domain/catalog/intent.js';
import { allTargets } from '../../src/domain/catalog/targets.js';
import { authorizeCall } from '../../src/domain/decisions/authorize.js';
import { fulfilDuty, noteMissedDeadline } from '../../src/domain/duties/duty.js';
import { deploy } from '../../src/domain/history/deployment.js';
import { versionId } from '../../src/domain/kernel/ids.js';
import { PolicyCache } from '../../src/domain/kernel/policy-cache.js';
import type { Recorded } from '../../src/domain/kernel/record.js';
import type { Transaction } from '../../src/domain/kernel/state.js';
import { checkForPublishing } from '../../src/domain/policies/check-policy.js';
import { latestOf, type CheckedPolicy, publish } from '../../src/domain/policies/policy.js';
import { intentFrom, Simulator } from '../../src/domain/simulation/simulator.js';
import { CHAIN_LIFETIME, grantToken } from '../../src/domain/tokens/grant-token.js';
import { subjectOf } from '../../src/domain/tokens/revocation.js';
import { trustInSignature } from '../../src/domain/tokens/trust.js';
import { standingAgreement } from '../../src/domain/tokens/validity.js';
import type { PublicKey } from '../../src/lib/jws/keys.js';
import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { DAY, SECOND } from '../../src/lib/time.js';
import type { Random } from '../chaos/random.js';
import { atMost, DETAILS, policyOf, priced, SEARCH, where } from '../support/policies.js';

export type Command = (tx: Transaction) => unknown;

const ISSUER = 'https://example.com';
const POLICY = 'default';
const BY = 'owner';
const INTENTS = [SEARCH, DETAILS].map((intent_uid) => ({ intent_uid }));
export const AGENTS = ['ann', 'bob', 'cy'];

export const policyCache = new PolicyCache();

async function policyAt(price: string): Promise<CheckedPolicy> {
  const soonAfterUse = [where('event', 'gt', 'policyUsage'), where('elapsedTime', 'lteq', 'PT2S')];
  const permission = [
    { target: SEARCH, action: 'execute', constraint: [atMost(4, 'second'), atMost(40)], duty: [priced(price)] },
    {
      target: DETAILS,
      action: 'execute',
      constraint: [atMost(1000), where('meteredTime', 'lteq', 'PT1S')],
      duty: [{ action: 'attribute', constraint: soonAfterUse }],
    },
  ];
  const targets = allTargets(new Simulator(ISSUER, 0, INTENTS).state);
  const reading = await readPolicy(JSON.stringify(policyOf({ permission })));
  const { checked, terms } = await checkForPublishing(reading, POLICY, targets);
  policyCache.add(checked.digest, checked.outline, terms);
  return checked;
}

const POLICIES = [await policyAt('0.01'), await policyAt('0.03')];

function register(tx: Transaction, id: string, creditLimit: string) {
  // Nothing here checks a signature, so a key needs only its name.
  return saveAgent(
    tx,
    id,
    { thumbprint: `key-${id}`, jwk: {} } as PublicKey,
    { ...NEW_AGENT, billing: { method: 'invoice', id }, credit_limit: { amount: creditLimit, currency: 'USD' } },
    BY,
  );
}

function signUp(tx: Transaction, agent_id: string, jti: string) {
  const { state } = tx;
  const agent = state.agents.require(agent_id);
  const { version, digest } = state.policies.require(POLICY);
  const row = state.versions.require(versionId(POLICY, version));
  const trust = trustInSignature(agent, digest);
  if (!standingAgreement(state, agent_id, row)) {
    const signed = { key_thumbprint: agent.key_thumbprint, signature: { jws: '' } };
    tx.append({ kind: 'agreement', agent_id, policy: POLICY, version, digest, trust, ...signed });
  }
  const order = { issuer: ISSUER, jti, trust, ttl: DAY / SECOND, intents: undefined, purpose: null };
  return grantToken(tx, standingAgreement(state, agent_id, row)!, { ...order, chainEndsAt: tx.now + CHAIN_LIFETIME });
}

export function setUp(tx: Transaction): void {
  deploy(tx, ISSUER, 'model');
  for (const intent of INTENTS) saveIntent(tx, intent.intent_uid, intentFrom(intent), [], BY);
  publish(tx, POLICY, POLICIES[0], { by: BY });
  for (const id of AGENTS) {
    register(tx, id, id === 'ann' ? '0.04' : '5');
    signUp(tx, id, `first-${id}`);
  }
}

/** All that can decide an agent's next call. */
export function readAccount({ state, now }: Transaction, id: string) {
  const sorted = (rows: Iterable<object>) => Array.from(rows, (row) => JSON.stringify(row)).sort();
  const counters = [...state.counters.of(id).values()].filter(({ until }) => until === null || until > now);
  const others = [state.balances, state.duties, state.agreements].map((table) => sorted(table.of(id).values()));
  return [state.agents.get(id), sorted(counters), ...others];
}

/** How often each command is drawn, out of their sum. */
const WEIGHTS = { call: 50, read: 14, outcome: 8, pay: 8, signUp: 6, duty: 6, revoke: 1, changeLimit: 1, publish: 1 };
const ACTS = Object.entries(WEIGHTS).flatMap(([act, weight]) => Array<string>(weight).fill(act));

/** Each choice is made before a command is, so that it does the same whenever it is run again. */
export class Workload {
  private drawn = 0;

  constructor(
    private readonly random: Random,
    private readonly committed: () => readonly Recorded[],
  ) {}

  next(onlyReads: boolean): Command {
    this.drawn++;
    return this[onlyReads ? 'read' : this.random.pick(ACTS)](this.random.pick(AGENTS));
  }

  call(agent: string): Command {
    const { random } = this;
    const jti = this.tokenOf(agent);
    const request = {
      intent_uid: random.chance(0.75) ? SEARCH : DETAILS,
      idempotency_key: random.chance(0.25) ? this.oftenRepeated() : undefined,
      repeat_window: random.pick([SECOND, DAY]),
      dry_run: random.chance(0.05),
    };
    const tallyDenials = random.chance(0.5);
    return (tx) => authorizeCall(tx, tx.state.tokens.require(jti), request, tallyDenials);
  }

  read(agent: string): Command {
    return (tx) => readAccount(tx, agent);
  }

  outcome(agent: string): Command {
    const allowed = this.committed().filter((record) => record.kind === 'decision' && record.allowed);
    const call = this.random.pick(allowed.slice(-5));
    const report = { outcome: this.random.pick(['failed', 'succeeded'] as const), metered_ms: 150, by: BY };
    return call ? (tx) => recordOutcome(tx, call, report) : this.read(agent);
  }

  pay(agent: string): Command {
    const payment = { amount: this.random.pick(['0.02', '0.05']), currency: 'USD', reference: this.oftenRepeated() };
    return (tx) => recordPayment(tx, agent, payment, BY);
  }

  signUp(agent: string): Command {
    const jti = `token-${this.drawn}`;
    return (tx) => signUp(tx, agent, jti);
  }

  duty(agent: string): Command {
    const fulfils = this.random.chance(0.7);
    return (tx) => {
      const ids = [...tx.state.duties.of(agent).keys()].sort();
      return ids.map((id) => (fulfils ? fulfilDuty(tx, agent, id, undefined, BY) : noteMissedDeadline(tx, agent, id)));
    };
  }

  revoke(agent: string): Command {
    const request = this.random.pick([{ jti: this.tokenOf(agent) }, { agent_id: agent }]);
    return (tx) => tx.append({ kind: 'revocation', by: BY, reason: 'Leaked', ...subjectOf(tx, request) }).index;
  }

  changeLimit(agent: string): Command {
    const limit = this.random.pick(['0.04', '0.1', '5']);
    return (tx) => register(tx, agent, limit);
  }

  publish(): Command {
    const policy = this.random.pick(POLICIES);
    // The two differ only in a price, so each follows the other with nothing to carry.
    return (tx) => publish(tx, POLICY, { ...policy, follows: latestOf(tx, POLICY) }, { by: BY, grace: 'PT1H' });
  }

  /** Nobody can name a token before it has committed, as a real `jti` is random. */
  private tokenOf(agent: string): string {
    const tokens = this.committed().flatMap((record) =>
      record.kind === 'token' && record.agent_id === agent ? [record.jti] : [],
    );
    return this.random.pick(tokens.slice(-2));
  }

  private oftenRepeated(): string {
    return `key-${Math.floor(this.drawn / 60)}-${this.random.pick([1, 2])}`;
  }
}
