import { checkTerms } from '../../src/domain/terms/check.js';
import { endOf, entitlementOf } from '../../src/domain/terms/entitlement.js';
import { compileTerms } from '../../src/domain/terms/terms.js';
import { parentsAmong, policyWith, read } from '../odrl/reading.js';
import { ALL, intent, is, ORDER, party, pay, rule, SEARCH, termsOf, when } from './customer.js';

const TARGETS = [SEARCH, ORDER];
const owing = (duty: object) => ({ permission: rule({ duty }) });
const finding = (pointer: string, words: string) => [{ pointer, message: expect.stringContaining(words) }];

test.each([
  [{ type: 'Request', permission: rule({ assignee: 'urn:a' }) }, '', 'grants nothing'],
  [
    { permission: rule(), prohibition: rule({ target: [SEARCH.uid, 'urn:typo'] }) },
    '/prohibition/target/1',
    'no intent',
  ],
  [{ permission: when(is('intentPrice', 'eq', 1, 'USD')) }, '/permission/constraint/0', 'paid so far'],
  [{ permission: when(is('trustChannel', 'neq', 'public')) }, '/permission/constraint/0', 'not a trust channel'],
  [{ permission: when(is('count', 'neq', 1)) }, '/permission/constraint/0', 'sets no limit'],
  [{ permission: when(is('publicKey', 'neq', 'abc')) }, '/permission/constraint/0', 'no public key'],
  [{ prohibition: when(is('event', 'gt', 'policyUsage')) }, '/prohibition/constraint/0', 'cannot be enforced'],
  [
    { prohibition: rule({ action: 'exceedRateLimit', constraint: is('count', 'gt', 1) }) },
    '/prohibition',
    'not be enforced',
  ],
  [
    { permission: when({ leftOperand: 'count', operator: 'lt', rightOperandReference: 'urn:n' }) },
    '/permission/constraint/0',
    'must be in the policy',
  ],
  [owing(pay('1', { constraint: is('dateTime', 'lt', '2031-01-01') })), '/permission/duty', 'time limit on a price'],
  [
    owing({ action: { id: 'odrl:acceptTracking', refinement: is('media', 'eq', 'web') } }),
    '/permission/duty/action/refinement',
    'cannot keep',
  ],
  [{ prohibition: rule({ remedy: { action: 'signPayload' } }) }, '/prohibition/remedy', 'each call'],
  [
    owing({ action: ['pay', 'inform'], constraint: is('payAmount', 'eq', 1, 'USD') }),
    '/permission/duty/constraint',
    'cannot be charged',
  ],
  [
    owing({ action: 'pay', constraint: { or: [is('payAmount', 'eq', 1, 'USD'), is('purpose', 'eq', 'study')] } }),
    '/permission/duty/constraint/or/0',
    'cannot be charged',
  ],
  [
    owing({ action: ['obtainConsent', { id: 'odrl:inform', refinement: is('elapsedTime', 'lteq', 'P7D') }] }),
    '/permission/duty/action/1/refinement',
    'other actions too',
  ],
  [
    { permission: when({ andSequence: [is('meteredTime', 'gt', 'PT1H'), is('delayPeriod', 'eq', 'PT1H')] }) },
    '/permission/constraint/0/andSequence/1',
    'not known',
  ],
  [
    owing(pay('1', { target: { source: ALL, refinement: is('language', 'eq', 'fr') } })),
    '/permission/duty/target/refinement',
    'cannot keep',
  ],
])('%j is refused', async (rules, pointer, words) => {
  expect(checkTerms(await termsOf(rules), TARGETS).faults).toMatchObject(finding(pointer, words));
});

test.each([
  [{ permission: rule({ target: 'urn:typo' }) }, '/permission/target', 'matches no intent'],
  [{ permission: rule({ action: 'print' }) }, '/permission', 'allows no call'],
  [
    { permission: when(is('dateTime', 'gt', '2031-01-01'), is('dateTime', 'lt', '2030-01-01')) },
    '/permission',
    'never apply',
  ],
  [{ permission: when(is('count', 'lt', 1)) }, '/permission', 'never apply'],
  [{ permission: rule({ action: 'use' }), prohibition: rule({ target: ORDER.uid }) }, '/prohibition', 'conflict'],
  [{ conflict: 'perm', permission: rule(), prohibition: rule() }, '/prohibition', 'denies no call'],
  [
    owing({ action: 'signPayload', constraint: is('publicKey', 'use', 'MIIB...') }),
    '/permission/duty/constraint',
    'registered key',
  ],
  [owing({ action: 'inform', consequence: pay('1') }), '/permission/duty', 'never owed'],
  [
    owing({ action: 'inform', constraint: { or: [is('dateTime', 'lt', '2031-01-01'), is('purpose', 'eq', 'ads')] } }),
    '/permission/duty/constraint/or/0',
    'no deadline',
  ],
  [
    { conflict: 'prohibit', permission: rule(), prohibition: when(is('spatial', 'isPartOf', 'EU')) },
    '/prohibition/constraint/0',
    'none of their parts',
  ],
  [owing(pay('1', { target: ORDER.uid })), '/permission/duty', 'does not narrow'],
  [{ permission: rule(), obligation: pay('1', { target: ORDER.uid }) }, '/obligation', 'does not narrow'],
  [
    { permission: rule({ assigner: { source: 'urn:shops', refinement: is('spatial', 'eq', 'FR') } }) },
    '/permission/assigner/refinement',
    'never compared',
  ],
])('%j is published with a warning', async (rules, pointer, words) => {
  expect(checkTerms(await termsOf(rules), TARGETS)).toMatchObject({ faults: [], warnings: finding(pointer, words) });
});

test("a finding in an inherited rule is placed at the child's inheritFrom", async () => {
  const parent = policyWith({
    uid: 'urn:base',
    permission: [rule({ target: 'urn:typo' }), rule({ action: 'print' }), when(is('count', 'neq', 1))],
    prohibition: [rule({ target: 'urn:typo' }), rule({ target: ORDER.uid })],
  });
  const { policy, place } = await read(policyWith({ inheritFrom: 'urn:base' }), parentsAmong(parent));
  const { faults, warnings } = checkTerms(compileTerms(policy, 'default'), TARGETS);
  const inParent = { pointer: '/inheritFrom', message: expect.stringContaining('In the parent') };
  expect([...faults, ...warnings].map(place)).toMatchObject(Array(5).fill(inParent));
});

test('a prohibition needs its target whatever its action, unless there is no server to ask', async () => {
  const terms = await termsOf({ permission: rule(), prohibition: rule({ action: 'exceedRateLimit' }) });
  expect(checkTerms(terms, []).faults).toHaveLength(1);
  for (const targets of [TARGETS, undefined]) expect(checkTerms(terms, targets)).toEqual({ faults: [], warnings: [] });
});

test('a grant lists what the policy could permit the agent, with the tightest rate', async () => {
  const analyze = intent('shop.example:analyze:v1', 'analyze');
  const targets = [...TARGETS, analyze];
  const terms = await termsOf({
    permission: [
      rule({ target: [SEARCH.uid, analyze.uid], action: 'use', constraint: is('count', 'lteq', 10, 'minute') }),
      rule({ target: ORDER.uid, assignee: 'urn:buyers', constraint: is('count', 'lt', 101, 'day') }),
    ],
    prohibition: [rule({ action: 'analyze' }), when(is('purpose', 'eq', 'ads'))],
  });
  const grant = entitlementOf(terms, party(), targets);
  expect(grant).toEqual({ intents: [SEARCH.uid], rate: { rate: 10, period: 60 } });
  expect(entitlementOf(terms, party({ id: 'urn:agent:2' }), targets)).toBe(grant);
  expect(entitlementOf(terms, party({ groups: ['urn:buyers'] }), targets)).toEqual({
    intents: [SEARCH.uid, ORDER.uid],
    rate: { rate: 100, period: 86_400 },
  });
});

test('a policy ends when its last permission does', async () => {
  const until = (date: string) => is('dateTime', 'lteq', date);
  const ending = [when(until('2030-01-31')), when({ or: [until('2030-02-28'), until('2030-01-01')] })];
  expect(endOf(await termsOf({ permission: ending }))).toBe(Date.parse('2030-03-01'));
  expect(endOf(await termsOf({ permission: [...ending, rule()] }))).toBeUndefined();
});

test('10,000 rules on one collection of 10,000 intents are checked and granted', async () => {
  const targets = Array.from({ length: 10_000 }, (_, index) => intent(`shop.example:i${index}:v1`));
  const terms = await termsOf({
    permission: targets.map((_, index) => ({ target: ALL, action: 'execute', assignee: `urn:agent:${index}` })),
    prohibition: rule({ target: targets[0].uid }),
  });
  expect(checkTerms(terms, targets)).toMatchObject({ faults: [], warnings: [{ pointer: '/prohibition' }] });
  expect(entitlementOf(terms, party(), targets).intents).toHaveLength(9999);
});
