import type { Call, Counter, Balance, Party, Decision, Target, TrackedDuty } from '../../src/domain/terms/call.js';
import { add } from '../../src/lib/money.js';
import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { type CheckedDraft, checkForPublishing } from '../../src/domain/policies/check-policy.js';
import { dutiesOnAgreement, fulfil } from '../../src/domain/terms/duties.js';
import { judge } from '../../src/domain/terms/judge.js';
import { compileTerms, type Terms } from '../../src/domain/terms/terms.js';

export const ALL = 'https://shop.example/api/intents';
export const urlOf = (uid: string): string => `https://shop.example/${uid.split(':')[1]}`;
export const intent = (uid: string, action = 'execute'): Target => ({ uid, action, names: [uid, urlOf(uid), ALL] });
export const SEARCH = intent('shop.example:search:v1');
export const ORDER = intent('shop.example:order:v1');

/** A Wednesday. */
export const START = Date.parse('2030-01-16T10:00:00Z');

export const is = (leftOperand: string, operator: string, rightOperand: unknown, unit?: string) => ({
  leftOperand,
  operator,
  rightOperand,
  unit,
});
export const rule = (more = {}) => ({ target: ALL, action: 'execute', ...more });
export const when = (...constraint: object[]) => rule({ constraint });
export const pay = (amount: string, more = {}) => ({ action: 'pay', amount, unit: 'USD', ...more });

export const documentOf = (rules: object): string =>
  JSON.stringify({
    '@context': 'http://www.w3.org/ns/odrl.jsonld',
    uid: 'https://shop.example/policy',
    type: 'Set',
    ...rules,
  });

export async function policyOf(rules: object) {
  const { policy, faults } = await readPolicy(documentOf(rules));
  if (!policy) throw new Error(JSON.stringify(faults));
  return policy;
}

export const termsOf = async (rules: object): Promise<Terms> => compileTerms(await policyOf(rules), 'default');

export const party = (more: Partial<Party> = {}): Party => ({
  id: 'urn:agent:1',
  key_thumbprint: 'none',
  groups: [],
  attributes: {},
  billing: { method: 'invoice', id: '1' },
  credit_limit: null,
  ...more,
});

/** An agent whose account keeps the effects of each decision, as the ledger would. */
export class Customer {
  now = START;
  terms: Terms;
  published: CheckedDraft;
  catalog = [SEARCH, ORDER];
  readonly versions: Terms[] = [];
  readonly account = {
    counters: new Map<string, Counter>(),
    balances: new Map<string, Balance>(),
    duties: new Map<string, TrackedDuty>(),
  };

  constructor(public agent = party()) {}

  static async under(rules: object, agent: Partial<Party> = {}): Promise<Customer> {
    const customer = new Customer(party(agent));
    await customer.sign(rules);
    return customer;
  }

  get agentContext() {
    return { now: this.now, agent: this.agent, account: this.account, agreedAt: START, purpose: undefined };
  }

  get duties(): TrackedDuty[] {
    return [...this.account.duties.values()];
  }

  get owed(): string {
    return this.account.balances.get('USD')?.owed ?? '0';
  }

  async sign(rules: object): Promise<void> {
    const history = {
      latest: { newest: this.versions.length, inEffect: this.versions.length },
      terms: this.versions.toReversed(),
    };
    this.published = await checkForPublishing(await readPolicy(documentOf(rules)), 'default', this.catalog, history);
    this.versions.push((this.terms = this.published.terms));
    this.keep(dutiesOnAgreement(this.terms, this.agentContext));
  }

  call(more: Partial<Call> = {}): Decision {
    const call = { ...this.agentContext, target: SEARCH, context: undefined, channels: ['credentialed'], ...more };
    const decision = withEveryList(judge(this.terms, { signature: 'absent', ...call }));
    for (const counter of decision.counters) this.account.counters.set(counter.id, counter);
    for (const { amount, currency } of decision.charges) {
      const { owed = '0', paid = '0' } = this.account.balances.get(currency) ?? {};
      this.account.balances.set(currency, { currency, owed: add(owed, amount), paid });
    }
    this.keep(decision.changed_duties);
    return decision;
  }

  /** The HTTP statuses of some calls in a row. */
  statuses(calls: number, more: Partial<Call> = {}): number[] {
    return Array.from({ length: calls }, () => STATUS[this.call(more).code ?? 'allowed']);
  }

  status(more: Partial<Call> = {}): number {
    return this.statuses(1, more)[0];
  }

  fulfil(action: string): void {
    this.keep([
      fulfil(
        this.duties.find((duty) => duty.action === action),
        'confirmed',
        this.now,
      ),
    ]);
  }

  keep(duties: TrackedDuty[]): void {
    for (const duty of duties) this.account.duties.set(duty.id, JSON.parse(JSON.stringify(duty)));
  }
}

/** A decision leaves out its empty lists. */
export const withEveryList = (decision: Decision): Decision => ({
  code: undefined,
  ...decision,
  ...Object.fromEntries(LISTS.map((name) => [name, decision[name] ?? []])),
});

const LISTS = ['reasons', 'counters', 'changed_duties', 'charges', 'meters', 'limits', 'owed'];

const STATUS = {
  allowed: 200,
  'UIM-POL-002': 403,
  'UIM-AUZ-004': 429,
  'UIM-AUZ-005': 429,
  'UIM-AUZ-006': 402,
  'UIM-AUZ-007': 402,
};
