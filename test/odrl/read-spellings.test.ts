import jsonld from 'jsonld';
import { bundledContext } from '../../src/lib/odrl/read/contexts.js';
import { readCurrency } from '../../src/lib/odrl/currencies.js';
import { broaderAction, canonicalAction, canonicalOperand, ODRL } from '../../src/lib/odrl/vocabulary.js';
import { comparing, CONTEXT, meaningOf, modelOf, permitting, policyWith, read, SEARCH } from './reading.js';

const TERMS = policyWith({
  type: 'Agreement',
  conflict: 'prohibit',
  assigner: 'https://shop.example/owner',
  assignee: 'https://agents.example/partners',
  permission: {
    uid: 'https://shop.example/terms#search',
    target: SEARCH,
    action: { 'rdf:value': { '@id': 'odrl:execute' }, refinement: comparing('count', 'lteq', 10, { unit: 'hour' }) },
    constraint: {
      andSequence: {
        '@list': [
          comparing('dateTime', 'lt', { '@value': '2030-01-01', '@type': 'xsd:date' }),
          comparing('industry', 'neq', { '@id': 'https://sectors.example/arms' }),
        ],
      },
    },
    duty: {
      action: 'compensate',
      constraint: comparing('payAmount', 'eq', '0.25', { unit: 'EUR' }),
      consequence: { action: 'inform', informedParty: 'https://shop.example/billing' },
    },
  },
  prohibition: { target: SEARCH, action: 'distribute', remedy: { action: 'delete' } },
});

const offline = {
  documentLoader: async (url: string) => ({ documentUrl: url, document: { '@context': bundledContext(url) } }),
};
const edited = (from: string | RegExp, to: string) => JSON.stringify(TERMS).replace(from, to);
const constraintOf = async (constraint: object) =>
  meaningOf((await modelOf(permitting({ constraint }))).permissions[0].constraints[0]);

describe('every spelling of a policy gives one model', () => {
  test.each<[string, () => unknown]>([
    ['expanded', () => jsonld.expand(TERMS, offline)],
    ['flattened', () => jsonld.flatten(TERMS, undefined, offline)],
    ['a compact @graph', () => jsonld.flatten(TERMS, { '@context': CONTEXT }, offline)],
    ['prefixed', () => jsonld.compact(TERMS, { odrl: ODRL }, offline)],
    ['under a prefix of its own', () => jsonld.compact(TERMS, { o: ODRL }, offline)],
    ['under @vocab', () => jsonld.compact(TERMS, { '@vocab': ODRL }, offline)],
    ['relative to @base', () => jsonld.compact(TERMS, [CONTEXT, { '@base': 'https://shop.example/' }], offline)],
    ['with renamed keys', () => jsonld.compact(TERMS, { may: `${ODRL}permission`, name: '@id' }, offline)],
    ['with no context', () => ({ ...TERMS, '@context': undefined })],
    ['with the https context', () => edited('http://www.w3.org/ns/odrl.', 'https://www.w3.org/ns/odrl.')],
    [
      'with a byte-order mark, tabs and CRLF',
      () => `\uFEFF${JSON.stringify(TERMS, null, '\t').replaceAll('\n', '\r\n')}`,
    ],
    ['with the old `neg`', () => edited('"neq"', '"odrl:neg"')],
    ['with a deprecated action', () => edited('"compensate"', '"pay"')],
    ['with the action named by `id`', () => edited('"rdf:value":{"@id":"odrl:execute"}', '"id":"odrl:execute"')],
    ['inside a message', () => ({ '@context': { '@vocab': 'https://bus.example/' }, sent: 'today', body: TERMS })],
    [
      'under a context that its type brings',
      () => ({
        '@context': {
          Note: { '@id': 'https://bus.example/Note', '@context': { '@propagate': true, may: 'odrl:permission' } },
        },
        '@type': 'Note',
        body: JSON.parse(edited('"permission"', '"may"')),
      }),
    ],
  ])('%s', async (_, spell) => {
    expect(meaningOf(await modelOf(await spell()))).toEqual(meaningOf(await modelOf(TERMS)));
  });

  test('and that model holds what was written, with its places', async () => {
    const { policy, warnings } = await read(TERMS);
    expect(warnings).toEqual([]);
    const partners = [{ id: 'https://agents.example/partners', pointer: '/assignee' }];
    expect(policy).toMatchObject({
      class: 'Agreement',
      conflict: 'prohibit',
      permissions: [
        {
          uid: 'https://shop.example/terms#search',
          assignees: partners,
          actions: [{ id: 'execute', refinements: [{ pointer: '/permission/action/refinement', unit: 'hour' }] }],
          constraints: [
            {
              kind: 'andSequence',
              members: [
                { values: [{ from: Date.UTC(2030, 0, 1), until: Date.UTC(2030, 0, 2) }] },
                { pointer: '/permission/constraint/andSequence/@list/1', leftOperand: 'industry', operator: 'neq' },
              ],
            },
          ],
          duties: [
            {
              price: { amount: '0.25', currency: 'EUR' },
              constraints: [],
              consequences: [{ assignees: partners, related: [{ role: 'informedParty' }] }],
            },
          ],
        },
      ],
      prohibitions: [{ remedies: [{ actions: [{ id: 'delete' }], assignees: partners }] }],
    });
  });
});

test.each([
  comparing('https://any.example/vocab/rateLimit', 'lte', 100, { unit: 'https://any.example/vocab/hour' }),
  comparing('rate', 'LTEQ', '100', { unit: 'requests/hour' }),
  comparing('odrl:count', '<=', { '@value': '100.0', '@type': 'xsd:decimal' }, { unit: { '@id': 'odrl:hour' } }),
  comparing({ '@id': `${ODRL}count` }, { '@id': 'odrl:lteq' }, [1e2], { unit: 'hours' }),
])('%j is 100 calls an hour', async (constraint) => {
  const values = [{ type: 'number', decimal: '100' }];
  expect(await constraintOf(constraint)).toEqual({
    kind: 'comparison',
    leftOperand: 'count',
    operator: 'lteq',
    values,
    unit: 'hour',
  });
});

test.each([
  { action: 'pay', amount: 9.5, unit: 'https://any.example/vocab/USD', timeInterval: 'P1M' },
  { action: 'pay', amount: { value: '9.50', currency: 'usd' }, constraint: comparing('timeInterval', 'eq', 'P1M') },
  { action: 'compensate', timeInterval: 'P1M', constraint: comparing('paymentAmount', 'eq', 9.5, { unit: 'USD' }) },
  {
    action: {
      'rdf:value': 'compensate',
      refinement: [
        comparing('payAmount', 'eq', '9.5', { unit: 'http://dbpedia.org/resource/United_States_dollar' }),
        comparing('timeInterval', 'eq', 1, { unit: 'month' }),
      ],
    },
  },
])('%j is 9.5 USD a month', async (duty) => {
  expect((await modelOf(permitting({ duty }))).permissions[0].duties).toMatchObject([
    { price: { amount: '9.5', currency: 'USD', interval: 'P1M' }, constraints: [], actions: [{ refinements: [] }] },
  ]);
});

const NINE_TO_FIVE = { leftOperand: 'timeOfDay', values: [{ type: 'dailyWindow', start: 9 * 3.6e6, end: 17 * 3.6e6 }] };
const AGE = 'https://shop.example/age';

test.each<[object, object]>([
  [comparing('timeRange', 'outside', { start: '09:00:00Z', end: '17:00:00Z' }), NINE_TO_FIVE],
  [comparing('timeWindow', 'within', ['11:00+02:00', '19:00+02:00']), NINE_TO_FIVE],
  [
    comparing('timeOfDay', 'within', '09:00-17:00', { timeZone: 'Asia/Tokyo' }),
    { ...NINE_TO_FIVE, timeZone: 'Asia/Tokyo' },
  ],
  [comparing('timeWindow', 'within', { start: '2030-01-01', end: '2030-02-01' }), { leftOperand: 'dateTime' }],
  [comparing('dateTime', 'lt', '2030-01-01T02:00+02:00'), { values: [{ from: Date.UTC(2030, 0, 1) }] }],
  [comparing('dateTime', 'lt', '2030-01-01T00:00:00'), { values: [{ from: Date.UTC(2030, 0, 1) }] }],
  [
    comparing('dayOfWeek', 'in', ['Monday', 'sun', 3]),
    { values: [{ decimal: '1' }, { decimal: '7' }, { decimal: '3' }] },
  ],
  [comparing('dataRetention', 'within', 30, { unit: 'days' }), { operator: 'lteq', values: [{ iso: 'P30D' }] }],
  [comparing('event', 'gt', { '@id': 'odrl:policyUsage' }), { values: [{ text: 'policyUsage' }] }],
  [comparing(AGE, 'gt', '17'), { leftOperand: AGE, values: [{ type: 'number', decimal: '17' }] }],
  [comparing(AGE, 'eq', '017'), { values: [{ type: 'text', text: '017' }] }],
  [comparing(AGE, 'eq', '017', { dataType: 'xsd:integer' }), { values: [{ type: 'number', decimal: '17' }] }],
  [
    { leftOperand: 'spatial', operator: 'isAnyOf', rightOperandReference: 'urn:eu' },
    { reference: 'urn:eu', values: [] },
  ],
])('%j is typed by its operand', async (constraint, expected) => {
  expect(await constraintOf(constraint)).toMatchObject(expected);
});

test("UIM's words count under any namespace, and ODRL's only under its own", () => {
  expect(canonicalAction('http://uimprotocol.com/uim/odrl/action#analyze')).toBe('analyze');
  expect(canonicalAction('https://acme.example/use')).toBe('https://acme.example/use');
  expect(canonicalOperand('https://acme.example/count')).toBe('https://acme.example/count');
  expect(canonicalOperand('constructor')).toBe('constructor');
  expect(['analyze', 'display', 'sell', 'exceedRateLimit'].map(broaderAction)).toEqual([
    'use',
    'play',
    'transfer',
    undefined,
  ]);
  expect(['http://dbpedia.org/resource/Euro', 'gbp', 'UDS', 'tokens/USD'].map(readCurrency)).toEqual([
    'EUR',
    'GBP',
    undefined,
    undefined,
  ]);
});

test("the Eclipse connector's context is known without fetching", async () => {
  const constraint = comparing('inForceDate', 'gteq', '2030-01-01');
  const document = { ...permitting({ constraint }), '@context': 'https://w3id.org/edc/connector/management/v2' };
  expect(await read(document)).toMatchObject({
    warnings: [],
    policy: { permissions: [{ constraints: [{ leftOperand: 'https://w3id.org/edc/v0.0.1/ns/inForceDate' }] }] },
  });
});
