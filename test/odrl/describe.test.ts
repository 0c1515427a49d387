import { describePolicy } from '../../src/lib/odrl/describe/describe.js';
import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { DETAILS, policyOf, SEARCH, where } from '../support/policies.js';

const permit = (more = {}) => ({ permission: [{ action: 'execute', ...more }] });
const price = (amount) => ({ action: 'pay', amount, unit: 'USD' });

async function summaryOf(rules) {
  const { policy, faults } = await readPolicy(JSON.stringify(policyOf(rules)));
  expect(faults).toEqual([]);
  return describePolicy(policy);
}

test('a rate and a price fit in one sentence', async () => {
  const constraint = [where('count', 'lteq', 1000, { unit: 'hour' })];
  expect(await summaryOf(permit({ target: SEARCH, constraint, duty: [price(0.01)] }))).toEqual([
    'Each agent may call search 1,000 times an hour, at 0.01 USD a call.',
  ]);
});

test.each([
  [where('count', 'lt', 3), 'call the service 2 times in all'],
  [where('count', 'eq', 1, { unit: 'day' }), 'call the service once a day'],
  [where('count', 'gt', 5, { unit: 'day' }), 'if the number of calls in the day, with this one, is more than 5'],
  [where('dateTime', 'lteq', '2027-12-31'), 'if the time is no later than 31 December 2027'],
  [where('dateTime', 'gt', '2027-06-01T10:30:00+02:00'), 'if the time is after 1 June 2027 at 08:30 UTC'],
  [where('elapsedTime', 'eq', 'P30D'), 'if the time since the agent first signed is at most 30 days'],
  [where('timeInterval', 'eq', 'PT1M30S'), 'the last such call is at least 1 minute and 30 seconds'],
  [where('timeOfDay', 'outside', { start: '22:00', end: '06:00' }), 'not between 22:00 and 06:00 the next day (UTC)'],
  [where('dayOfWeek', 'isNoneOf', ['Sat', 'Sun'], { timeZone: 'Asia/Tokyo' }), 'not Saturday or Sunday (Asia/Tokyo)'],
  [where('deliveryChannel', 'isAllOf', ['a', 'b']), 'if the delivery channel includes "a" and "b"'],
  [where('urn:example:seats', 'lt', 12345.6789), 'if the fact urn:example:seats is less than 12,345.6789'],
  [{ leftOperand: 'spatial', operator: 'isPartOf', rightOperandReference: 'urn:x:area' }, 'supplied as urn:x:area'],
  [
    { xone: [where('purpose', 'eq', 'a'), where('language', 'neq', 'de')] },
    'if exactly one of these holds (the purpose is "a"; the language is not "de")',
  ],
])('%j', async (constraint, words) => {
  expect(await summaryOf(permit({ constraint: [constraint] }))).toEqual([expect.stringContaining(words)]);
});

test('a limit is said to be counted for each target, and two versions of an intent are told apart', async () => {
  const target = [SEARCH, 'example.com:search:v2', DETAILS];
  expect(await summaryOf(permit({ target, constraint: [where('count', 'lteq', 5)] }))).toEqual([
    `Each agent may call ${SEARCH}, example.com:search:v2 and details 5 times in all (counted separately for each).`,
  ]);
});

test('duties, deadlines, consequences, remedies and obligations are all told', async () => {
  const credit = {
    action: 'attribute',
    constraint: [where('elapsedTime', 'lteq', 'P7D')],
    consequence: [{ action: 'delete' }],
  };
  const tooMany = where('count', 'gteq', 11, { unit: 'second' });
  const summary = await summaryOf({
    conflict: 'prohibit',
    ...permit({ assignee: 'urn:example:partners', duty: [{ action: 'obtainConsent' }, credit] }),
    prohibition: [{ action: 'execute', constraint: [tooMany], remedy: [{ action: 'inform' }] }],
    obligation: [{ ...price(1200), timeInterval: 'P1Y' }],
  });
  expect(summary).toEqual([
    'Each agent that is or belongs to urn:example:partners may call the service.',
    'Before doing so, the agent must obtain consent for the use of the service.',
    'After doing so, the agent must give credit to the service, within 7 days.',
    'If that is not done in time, the agent must also delete its copies of the results.',
    'No agent may call the service more than 10 times a second.',
    'After any attempt to do so, the agent must give notice of its use of the service.',
    'Each agent must pay 1,200 USD a year.',
    'Where a permission and a prohibition both apply, the prohibition wins.',
    "While a duty is overdue, or a breach is not made good, all the agent's calls are denied.",
  ]);
});

test("a price that binds only some agents, or only sometimes, is not told as everyone's", async () => {
  const sometimes = { ...price(2), constraint: [where('purpose', 'eq', 'resale')] };
  expect(
    await summaryOf({ ...permit({ duty: [sometimes] }), duty: [{ ...price(1), assignee: 'urn:x:firms' }] }),
  ).toEqual([
    'Each agent may call the service.',
    'For this, the agent must pay 2 USD a call, if the purpose is "resale".',
    'For this, an agent that is or belongs to urn:x:firms must pay 1 USD a call.',
  ]);
});

test('the party to be credited is named', async () => {
  const summary = await summaryOf(permit({ duty: [{ action: 'attribute', attributedParty: 'urn:x:press' }] }));
  expect(summary[1]).toContain('(the attributed party is urn:x:press)');
});

test('a rule on an action that no call shows is said to be unseen', async () => {
  const summary = await summaryOf({ ...permit(), prohibition: [{ action: ['distribute', 'sell'] }] });
  expect(summary).toContain('No agent may distribute or sell the results.');
  expect(summary.at(-1)).toMatch(/^A rule on "distribute" or "sell" .* cannot see it broken\.$/);
});

test("the author's text cannot break a line or reorder the sentence", async () => {
  const [sentence] = await summaryOf(permit({ constraint: [where('purpose', 'eq', 'a\n\u001b[2J\u202eb')] }));
  expect(sentence).toContain('"a\uFFFD\uFFFD[2J\uFFFDb"');
});

test('10,000 rules give a short summary that counts the rest and still tells the prohibition', async () => {
  const permission = Array.from({ length: 9999 }, (_, n) => ({ action: 'execute', target: `example.com:i${n}:v1` }));
  const summary = await summaryOf({ permission, prohibition: [{ action: 'execute', target: SEARCH }] });
  expect(summary).toHaveLength(103);
  expect(summary.slice(100, 102)).toEqual(['The document has 9,899 more permissions.', 'No agent may call search.']);
});

test('long lists are cut, and say by how much', async () => {
  const many = (make) => Array.from({ length: 100 }, (_, n) => make(n));
  const [sentence] = await summaryOf(
    permit({ target: many((n) => `example.com:i${n}:v1`), constraint: many((n) => where('purpose', 'neq', `p${n}`)) }),
  );
  expect(sentence).toContain('i11 and 88 more,');
  expect(sentence).toContain('"p39" and 60 further conditions in the document.');
});
