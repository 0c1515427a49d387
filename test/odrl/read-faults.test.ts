import { parseJson } from '../../src/lib/json/parse.js';
import { comparing, CONTEXT, permitting, policyWith, read, SEARCH } from './reading.js';

const RULE = '/permission/0';
const AT = `${RULE}/constraint`;
const constrained = (...parts: Parameters<typeof comparing>) => permitting({ constraint: comparing(...parts) });
const paying = (members: object) => permitting({ duty: { action: 'pay', ...members } });
const topped = (members: object) => ({ ...permitting(), ...members });
const beside = (node: object) => [permitting(), node];
const office = comparing('spatial', 'eq', 'FR');

test.each<[string, unknown, string, RegExp]>([
  ['a misspelt key', permitting({ constraints: [] }), `${RULE}/constraints`, /Did you mean `constraint`/],
  [
    'a misspelt key under @vocab',
    topped({ '@context': { '@vocab': 'urn:x:' }, prohibitions: [] }),
    '/prohibitions',
    /`prohibition`/,
  ],
  ['a misspelt prefix', topped({ 'ordl:prohibition': [] }), '/ordl:prohibition', /`prohibition`/],
  [
    "another vocabulary's key on a rule",
    permitting({ 'urn:x:onlyIf': 1 }),
    `${RULE}/urn:x:onlyIf`,
    /not a key of a permission/,
  ],
  [
    'a key that the context hides',
    topped({ '@context': { prohibition: null }, prohibition: [] }),
    '/prohibition',
    /meaning away/,
  ],
  ['a key made descriptive', topped({ '@context': { duty: 'dct:x' }, duty: [] }), '/duty', /meaning away/],
  ['`__proto__`', '{"permission":{"action":"use","__proto__":{}}}', '/permission/__proto__', /not a key/],
  ['a constraint on the policy', topped({ constraint: office }), '/constraint', /on each rule/],
  ['a remedy on a permission', permitting({ remedy: [] }), `${RULE}/remedy`, /belongs on a prohibition/],
  ['a member that signing adds', topped({ nonce: 'n' }), '/nonce', /reserved/],
  ['a broken context', topped({ '@context': { a: 5 } }), '/@context', /not valid JSON-LD/],
  ['no object', '"terms"', '', /JSON object/],
  ['no policy', '[]', '', /no policy/],
  ['no rules', policyWith({ permission: [] }), '', /no rules/],
  ['two policies', [permitting(), topped({ uid: 'urn:other' })], '/1', /several policies/],
  ['a rule that nothing uses', beside({ action: 'sell' }), '/1', /no part of the policy/],
  ['a misspelt link', beside({ uid: 'urn:a', partof: 'urn:b' }), '/1/partof', /`partOf`/],
  ['a misspelt type', topped({ type: 'Agrement' }), '/type', /`Agreement`/],
  ['an offer from nobody', topped({ type: 'Offer' }), RULE, /needs an `assigner`/],
  ['a prohibition among the permissions', permitting({ type: 'Prohibition' }), `${RULE}/type`, /Move the rule/],
  ['an unknown strategy', topped({ conflict: 'deny' }), '/conflict', /`prohibit`/],
  ['a replaced policy', topped({ 'dct:isReplacedBy': 'urn:new' }), '/dct:isReplacedBy', /void/],
  ['no action', permitting({ action: undefined }), RULE, /no `action`/],
  ['a misspelt action', permitting({ action: 'exceute' }), `${RULE}/action`, /`execute`/],
  ['an empty list of assignees', permitting({ assignee: [] }), `${RULE}/assignee`, /covers everyone/],
  ['a null target', permitting({ target: null }), `${RULE}/target`, /must be a name/],
  ['a stray space', permitting({ target: `${SEARCH} ` }), `${RULE}/target`, /space/],
  [
    'a contradicting role',
    permitting({ assignee: { uid: 'a', role: 'assigner' } }),
    `${RULE}/assignee/role`,
    /`assignee`/,
  ],
  ['a collection with no source', permitting({ target: { refinement: office } }), `${RULE}/target`, /`source`/],
  [
    'a prohibition on nobody',
    policyWith({ prohibition: { action: 'use', assignee: {} } }),
    '/prohibition',
    /bind nobody/,
  ],
  [
    'a copied uid',
    policyWith({
      permission: [
        { uid: 'r', action: 'use' },
        { uid: 'r', action: 'sell' },
      ],
    }),
    '/permission/1/uid',
    /already names/,
  ],
  ['a dangling reference', permitting({ constraint: 'urn:gone' }), AT, /No constraint/],
  [
    'a cycle of constraints',
    permitting({ constraint: { uid: 'urn:c', or: ['urn:c', office] } }),
    `${AT}/or/0`,
    /contains itself/,
  ],
  ['a cycle of duties', paying({ uid: 'urn:d', consequence: 'urn:d' }), `${RULE}/duty/consequence`, /of its own/],
  ['a cycle of actions', beside({ uid: 'urn:a', includedIn: 'urn:a' }), '/1/includedIn', /circle/],
  ['moving an ODRL action', beside({ uid: 'odrl:sell', includedIn: 'odrl:use' }), '/1/includedIn', /cannot move/],
  [
    'implying what is prohibited',
    [topped({ prohibition: { action: 'play' } }), { uid: 'urn:a', implies: 'odrl:display' }],
    '/1/implies',
    /prohibits/,
  ],
  ['an empty `or`', permitting({ constraint: { or: [] } }), `${AT}/or`, /no constraints/],
  ['`and` beside `or`', permitting({ constraint: { and: [office], or: [office] } }), AT, /one operand/],
  ['an unknown operator', constrained('count', 'ltq', 1), `${AT}/operator`, /Did you mean/],
  ['an unknown operand', constrained('datetme', 'lt', '2030-01-01'), `${AT}/leftOperand`, /`dateTime`/],
  ['no value', constrained('spatial', 'isAnyOf', []), AT, /no value/],
  ['a value and a reference', constrained('spatial', 'eq', 'FR', { rightOperandReference: 'urn:r' }), AT, /both/],
  ['ordering text', constrained('purpose', 'lt', 'b'), `${AT}/operator`, /no order/],
  ['a list for `eq`', constrained('purpose', 'eq', ['a', 'b']), `${AT}/rightOperand`, /isAnyOf/],
  ['an ambiguous date', constrained('dateTime', 'lt', '01/02/2030'), `${AT}/rightOperand`, /2030-12-31/],
  ['a date that does not exist', constrained('dateTime', 'lt', '2030-02-30'), `${AT}/rightOperand`, /takes a date/],
  ['a number with separators', constrained('count', 'lteq', '1,000'), `${AT}/rightOperand`, /no separators/],
  ['a fraction of a call', constrained('count', 'lteq', 1.5), `${AT}/rightOperand`, /whole number/],
  ['a misspelt unit', constrained('count', 'lteq', 1, { unit: 'huor' }), `${AT}/unit`, /not a unit of time/],
  ['a number for a duration', constrained('elapsedTime', 'lteq', 30), `${AT}/rightOperand`, /`unit`/],
  ['a backwards range', constrained('dayOfWeek', 'within', ['Friday', 'Monday']), `${AT}/rightOperand`, /ends before/],
  ['half a range', constrained('timeOfDay', 'within', { start: '09:00' }), `${AT}/rightOperand`, /two ends/],
  ['an unknown zone', constrained('dayOfWeek', 'eq', 1, { timeZone: 'Europe/Pariss' }), `${AT}/timeZone`, /IANA/],
  [
    'two zones',
    constrained('timeOfDay', 'within', ['09:00-05:00', '17:00-05:00'], { timeZone: 'Asia/Tokyo' }),
    `${AT}/timeZone`,
    /of their own/,
  ],
  ['a negative price', paying({ amount: -1, unit: 'USD' }), `${RULE}/duty/amount`, /negative/],
  ['a price in no currency', paying({ amount: 1 }), `${RULE}/duty/amount`, /no currency/],
  ['an unknown currency', paying({ amount: 1, unit: '$' }), `${RULE}/duty/unit`, /ISO 4217/],
  [
    'two currencies',
    paying({ amount: { value: 1, currency: 'EUR' }, unit: 'USD' }),
    `${RULE}/duty/amount`,
    /different currencies/,
  ],
  [
    'two prices',
    paying({ amount: 1, unit: 'USD', constraint: comparing('payAmount', 'eq', 2, { unit: 'USD' }) }),
    `${RULE}/duty/amount`,
    /twice/,
  ],
  ['an empty interval', paying({ amount: 1, unit: 'USD', timeInterval: 'P0D' }), `${RULE}/duty/timeInterval`, /zero/],
  ['an amount for no payment', paying({ action: 'inform', amount: 1 }), `${RULE}/duty/amount`, /only for/],
  [
    'a duty with no permission',
    policyWith({ prohibition: { action: 'use' }, duty: { action: 'pay' } }),
    '/duty',
    /obligation/,
  ],
])('%s is one fault, with its place and what to do', async (_, document, pointer, wording) => {
  const { policy, faults } = await read(document);
  expect(policy).toBeUndefined();
  expect(faults).toMatchObject([{ pointer, line: expect.any(Number), column: expect.any(Number) }]);
  expect(`${faults[0].message} ${faults[0].hint}`).toMatch(wording);
});

test.each<[string, unknown, string, RegExp]>([
  ['an alias of an operator', constrained('count', 'lte', 1), `${AT}/operator`, /`lteq`/],
  ['an action in capitals', permitting({ action: 'USE' }), `${RULE}/action`, /`use`/],
  ['a rule that alone has no target', topped({ prohibition: { action: 'print' } }), '/prohibition', /every asset/],
  ['no uid', topped({ uid: undefined }), '', /no `uid`/],
  ['an unknown profile', topped({ profile: 'urn:p' }), '/profile', /not known/],
  ['an unknown context', topped({ '@context': [CONTEXT, 'https://contexts.invalid/a'] }), '/@context', /never fetched/],
  ["UIM's `party`", topped({ party: [{ function: 'assignee', identifier: 'a' }] }), '/party', /only describes/],
  ['a rate with no unit', constrained('rateLimit', 'lteq', 1), AT, /all time/],
  ['months that may be minutes', constrained('elapsedTime', 'lteq', 'P60M'), `${AT}/rightOperand`, /60 months/],
  ['a prefix in a string', constrained('purpose', 'eq', 'schema:Research'), `${AT}/rightOperand`, /not expanded/],
  ['a status', constrained('count', 'lteq', 1, { status: 0 }), `${AT}/status`, /not used/],
])('%s is read, with a warning', async (_, document, pointer, wording) => {
  const warnings = [{ pointer, message: expect.stringMatching(wording) }];
  expect(await read(document)).toMatchObject({ faults: [], warnings });
});

test('all faults come together, in the order of the file', async () => {
  const lines = [
    '\uFEFF{ "conflict": "perm",',
    '  "permission": { "action": "exceute",',
    '    "duty": { "action": "pay", "amount": -1, "unit": "USD" } },',
    '  "prohibitons": [],',
    '  "conflict": "perm" }',
  ];
  const { faults } = await read(lines.join('\r\n'));
  expect(faults.map(({ line, column, pointer }) => `${line}:${column} ${pointer}`)).toEqual([
    '2:19 /permission/action',
    '3:32 /permission/duty/amount',
    '4:3 /prohibitons',
    '5:3 /conflict',
  ]);
});

describe('JSON', () => {
  test.each([
    ['', /empty/],
    ['{"a": 1,}', /key is expected/],
    ["{'a': 1}", /unexpected text/],
    ['{"a": 1} // note', /no comments/],
    ['{"a": 1} {}', /more text/],
    ['{"a": [1, 2', /is missing/],
    ['{"a/b": {"c": 1, "\\u0063": 2}}', /`c` is repeated/],
    ['["\\u0000"]', /NUL/],
    ['{"\\ud800": 1}', /surrogate/],
    ['[9007199254740993]', /exactly/],
    ['[0.1000000000000000001]', /exactly/],
    ['[1e999]', /exactly/],
    ['[1e-999]', /exactly/],
  ])('%s is refused', (text, wording) => {
    expect(parseJson(text).faults).toMatchObject([{ message: expect.stringMatching(wording), line: 1 }]);
  });

  test('what is valid parses as `JSON.parse` has it, and can be located', () => {
    const text = '{"__proto__": {"a/~b": [0.10, 1e2,\n  null]}, "constructor": "😀"}';
    const { value, faults, locate } = parseJson(text);
    expect(faults).toEqual([]);
    expect(JSON.stringify(value)).toBe(JSON.stringify(JSON.parse(text)));
    expect(locate('/__proto__/a~1~0b/2')).toEqual({ line: 2, column: 3 });
    expect(locate('/missing')).toBeUndefined();
  });
});
