import * as fc from 'fast-check';
import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { checkTerms } from '../../src/domain/terms/check.js';
import { dutiesOnAgreement } from '../../src/domain/terms/duties.js';
import { endOf, entitlementOf } from '../../src/domain/terms/entitlement.js';
import { judge } from '../../src/domain/terms/judge.js';
import { compileTerms } from '../../src/domain/terms/terms.js';
import { finish } from '../../src/lib/steps.js';
import { limitsOf } from '../../src/domain/terms/usage.js';
import { DAY } from '../../src/lib/time.js';
import { ALL, Customer, documentOf, is, ORDER, party, pay, SEARCH } from './customer.js';

const SIZE = 'urn:fact:size';
const ordering = fc.constantFrom('lt', 'lteq', 'gt', 'gteq', 'eq');
const comparing = (operand: string, values: unknown[], units: (string | undefined)[] = [undefined]) =>
  fc.tuple(ordering, fc.constantFrom(...values), fc.constantFrom(...units)).map((parts) => is(operand, ...parts));

const comparison = fc.oneof(
  comparing('count', [0, 1, 3, 1e30], [undefined, 'second', 'month']),
  comparing('dateTime', ['0001-01-01', '2030-01-17', '9999-12-31']),
  ...['elapsedTime', 'timeInterval', 'meteredTime'].map((operand) => comparing(operand, ['PT0S', 'P1D', 'P9999Y'])),
  comparing(SIZE, [1, 'P1D', '2030-01-01']),
  comparing('event', ['policyUsage', 'urn:event']),
  fc.constantFrom(
    is('purpose', 'neq', 'ads'),
    is('purpose', 'isAnyOf', ['ads', 'research']),
    is('purpose', 'hasPart', 'ads'),
  ),
);
const few = <T>(item: fc.Arbitrary<T>, minLength = 0) => fc.array(item, { minLength, maxLength: 2 });
const logical = fc
  .tuple(fc.constantFrom('and', 'or', 'xone'), few(comparison, 1))
  .map(([kind, members]) => ({ [kind]: members }));
const constraint = few(fc.oneof({ arbitrary: comparison, weight: 3 }, logical));
const act = fc.constantFrom<object>(
  pay('1'),
  pay('2', { timeInterval: 'P1M' }),
  { action: 'inform' },
  { action: 'signPayload' },
);
const duty = fc
  .tuple(act, fc.array(comparison, { maxLength: 1 }))
  .map(([base, conditions]) => ({ ...base, constraint: conditions }));
const base = {
  target: fc.subarray([ALL, SEARCH.uid, ORDER.uid], { minLength: 1 }),
  action: fc.constantFrom('use', 'execute'),
  constraint,
};
const rules = fc.record({
  conflict: fc.constantFrom('perm', 'prohibit', 'invalid'),
  permission: few(fc.record({ ...base, duty: few(duty) }), 1),
  prohibition: fc.array(fc.record({ ...base, remedy: fc.subarray([{ action: 'delete' }]) }), { maxLength: 1 }),
  obligation: fc.array(duty, { maxLength: 1 }),
});
const fact = fc.oneof(
  fc.constantFrom<unknown>('ads', 'research', 0, 2, 'P2D', '2029-01-01'),
  fc.jsonValue({ maxDepth: 2 }),
);
const calls = fc.array(
  fc.record({
    wait: fc.constantFrom(0, 0, 1000, 2 * DAY),
    target: fc.constantFrom(SEARCH, ORDER),
    signature: fc.constantFrom('valid' as const, 'valid' as const, 'absent' as const),
    context: fc.record({ purpose: fact, [SIZE]: fact, 'urn:event': fact }),
  }),
  { minLength: 6, maxLength: 6 },
);

test('whatever is published judges without throwing; a denial spends nothing, and survives the loss of a fact', async () => {
  const seen = new Set<string>();
  const property = fc.asyncProperty(rules, calls, fc.boolean(), async (document, steps, isCapped) => {
    const { policy } = await readPolicy(documentOf(document));
    const terms = policy && compileTerms(policy, 'default');
    fc.pre(terms !== undefined && !checkTerms(terms, [SEARCH, ORDER]).faults.length);
    const customer = new Customer(party({ credit_limit: isCapped ? { amount: '2', currency: 'USD' } : null }));
    customer.terms = terms;
    customer.keep(dutiesOnAgreement(terms, customer.agentContext));
    const { intents } = entitlementOf(terms, customer.agent, [SEARCH, ORDER]);

    for (const { wait, ...call } of steps) {
      customer.now += wait;
      const withFewerFacts = Object.keys(call.context).map((key) =>
        judge(terms, {
          ...customer.agentContext,
          ...call,
          channels: [],
          context: { ...call.context, [key]: undefined },
        }),
      );
      const decision = customer.call(call);
      seen.add(decision.code ?? 'allowed');
      for (const { remaining } of finish(limitsOf(terms, customer.agentContext, [SEARCH, ORDER])))
        expect(remaining).toBeGreaterThanOrEqual(0);
      if (decision.code) {
        expect(decision).toMatchObject({
          counters: [],
          charges: [],
          meters: [],
          reasons: expect.arrayContaining([expect.anything()]),
        });
        expect(withFewerFacts.filter(({ code }) => !code)).toEqual([]);
      } else {
        expect(intents).toContain(call.target.uid);
        expect(customer.now).toBeLessThan(endOf(terms) ?? Infinity);
      }
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 1000 });
  expect([...seen].sort()).toEqual(['UIM-AUZ-004', 'UIM-AUZ-005', 'UIM-AUZ-007', 'UIM-POL-002', 'allowed']);
});
