import * as fc from 'fast-check';
import { MAX_POLICY_BYTES } from '../../src/lib/odrl/read/read-policy.js';
import {
  changedAt,
  comparing,
  CONTEXT,
  leavesOf,
  modelOf,
  parentsAmong,
  permitting,
  policyWith,
  read,
} from './reading.js';

const many = <Member>(length: number, make: (index: number) => Member) =>
  Array.from({ length }, (_, index) => make(index));
const office = comparing('spatial', 'eq', 'FR');
const nested = (levels: number): object => (levels ? { or: nested(levels - 1) } : office);

test('10,000 rules, each with its own context, constraint and price, are read', async () => {
  const permission = many(10_000, (index) => ({
    '@context': CONTEXT,
    target: `urn:intent:${index}`,
    action: 'execute',
    constraint: comparing('count', 'lteq', index, { unit: 'hour' }),
    duty: { action: 'pay', amount: '0.01', unit: 'USD' },
  }));
  const { permissions } = await modelOf(JSON.stringify(policyWith({ permission })));
  expect(permissions).toHaveLength(10_000);
  expect(permissions[9999].constraints).toMatchObject([{ values: [{ decimal: '9999' }] }]);
});

test('lists of actions, targets and parties are not multiplied', async () => {
  const list = many(2000, (index) => `urn:x:${index}`);
  const { permissions } = await modelOf(permitting({ action: list, target: list, assignee: list }));
  expect(
    permissions.map(({ actions, targets, assignees }) => [actions.length, targets.length, assignees.length]),
  ).toEqual([[2000, 2000, 2000]]);
});

test('a policy at the limits of size and nesting is read', async () => {
  expect((await read(JSON.stringify(permitting({ constraint: nested(32) })).padEnd(MAX_POLICY_BYTES))).faults).toEqual(
    [],
  );
});

const chain = many(40, (level) => ({ uid: `_:c${level}`, or: level ? `_:c${level - 1}` : office }));
/** Each level refers to the one below ten times, so eight stand for a hundred million constraints. */
const fanning = many(8, (level) => ({
  uid: `_:c${level}`,
  and: many(10, () => ({ or: level ? `_:c${level - 1}` : office })),
}));

test.each<[string, () => unknown, RegExp]>([
  ['size', () => JSON.stringify(permitting()).padEnd(MAX_POLICY_BYTES + 1), /larger than 4 MiB/],
  ['rules', () => policyWith({ action: 'use', permission: many(50_001, () => ({})) }), /50,000 rules/],
  ['JSON nesting', () => '['.repeat(1_000_000), /128 levels/],
  ['logical nesting', () => permitting({ constraint: nested(33) }), /32 deep/],
  ['nesting by reference', () => [permitting({ constraint: chain.map(({ uid }) => uid) }), ...chain], /32 deep/],
  ['shared constraints', () => [permitting({ constraint: '_:c7' }), ...fanning], /2,000,000 parts/],
  [
    'shared lists',
    () =>
      policyWith({
        action: 'use',
        target: many(2000, (index) => `urn:x:${index}`),
        permission: many(2000, () => ({})),
      }),
    /2,000,000 parts/,
  ],
  [
    'contexts',
    () => policyWith({ permission: many(65, (index) => ({ '@context': { [`p${index}`]: 'urn:p:' } })) }),
    /64 contexts/,
  ],
  ['a namespace', () => ({ ...permitting(), '@context': { p: `urn:${'x'.repeat(300)}:` } }), /256 characters/],
  ['an identifier', () => permitting({ target: 'x'.repeat(3000) }), /2,048 characters/],
  ['faults', () => policyWith({ permission: many(5000, () => ({})) }), /stopped after 200 faults/],
])('past the limit on %s, the policy is refused', async (_, document, wording) => {
  const { faults } = await read(document());
  expect(faults[0].message).toMatch(wording);
  expect(faults.length).toBeLessThanOrEqual(201);
});

test('past the limit on ancestors, the policy is refused', async () => {
  const line = many(18, (index) => ({
    ...permitting(),
    uid: `urn:p:${index}`,
    inheritFrom: index ? `urn:p:${index - 1}` : [],
  }));
  expect((await read(line[16], parentsAmong(...line))).parents).toHaveLength(16);
  expect((await read(line[17], parentsAmong(...line))).faults[0].message).toMatch(/16 ancestors/);
});

describe('reading never throws, and gives a policy or placed faults', () => {
  const word = fc.constantFrom(
    ...`@context @id @type @value @list @graph @reverse @vocab @base uid type permission prohibition duty consequence
      action target assignee constraint refinement and xone leftOperand operator rightOperand unit amount start end source
      rdf:value partOf includedIn inheritFrom hasPolicy timeZone use count dateTime timeWindow within eq hour P1D 09:00
      2030-01-01 _:a urn:a __proto__ constructor hasOwnProperty`.split(/\s+/),
  );
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(word, word, fc.jsonValue({ maxDepth: 0 })),
      fc.array(tie('json'), { maxLength: 3 }),
      fc.dictionary(word, tie('json'), { maxKeys: 4 }),
    ),
  }));
  const sound = permitting({
    uid: 'urn:a',
    assignee: { source: 'urn:team', refinement: { uid: '_:a', ...office } },
    constraint: {
      or: ['_:a', comparing('timeOfDay', 'within', { start: '09:00', end: '17:00' }, { timeZone: 'UTC' })],
    },
    duty: {
      action: 'pay',
      amount: { value: 1, currency: 'USD' },
      timeInterval: 'P1D',
      consequence: { action: 'inform' },
    },
  });
  const paths = leavesOf(sound).flatMap((path) => [path, path.slice(0, -1)]);
  const damaged = fc.tuple(fc.constantFrom(...paths), json).map(([path, value]) => changedAt(sound, path, () => value));
  const whole = JSON.stringify(sound);
  const mistyped = fc.tuple(fc.nat(whole.length), fc.string({ unit: 'binary', maxLength: 2 }));

  test.each<[string, fc.Arbitrary<string>]>([
    ["JSON made of ODRL's words", json.map((value) => JSON.stringify(value))],
    ['a sound policy with one part replaced', damaged.map((value) => JSON.stringify(value))],
    [
      'a sound policy with one character replaced',
      mistyped.map(([at, text]) => whole.slice(0, at) + text + whole.slice(at + 1)),
    ],
  ])('%s', async (_, texts) => {
    const property = fc.asyncProperty(texts, fc.boolean(), async (text, lenient) => {
      const { policy, faults, warnings } = await read(text, { lenient });
      expect(policy === undefined).toBe(faults.length > 0);
      expect([...faults, ...warnings].filter(({ line }) => line === undefined)).toEqual([]);
    });
    await fc.assert(property, { seed: 22, numRuns: 1000 });
  });
});
