/** Valid documents that use much of their formats. No URL here is ever called. */
import { readdirSync, readFileSync } from 'node:fs';
import { atMost, policyOf, priced, SEARCH, where } from '../support/policies.js';

const REGION = 'https://example.com/terms/region';
export const PURPOSE = 'https://w3id.org/dpv#ResearchAndDevelopment';

export const CONTEXT = { [REGION]: 'eu', spatial: ['DE', 'FR'], percentage: { value: '12.5' }, media: 'web' };

/** It allows a call that has `CONTEXT`. */
export const POLICY = policyOf({
  conflict: 'prohibit',
  assigner: 'https://example.com/service',
  permission: [
    {
      uid: 'urn:example:calls',
      action: 'execute',
      target: SEARCH,
      constraint: [
        atMost(100_000, 'day'),
        where('dateTime', 'gteq', { '@value': '2020-01-01', '@type': 'xsd:date' }),
        where('dateTime', 'lt', '2999-01-01T00:00:00Z'),
        where('elapsedTime', 'lteq', 'P1Y'),
        { or: [where(REGION, 'isAnyOf', ['eu', 'uk']), where('percentage', 'lt', 50)] },
      ],
      duty: [
        priced('0.25'),
        priced(49, { timeInterval: 'P1M' }),
        { action: 'attribute', constraint: [where('elapsedTime', 'lteq', 'P7D')], consequence: [{ action: 'delete' }] },
      ],
    },
  ],
  prohibition: [{ action: 'execute', constraint: [where('media', 'eq', 'print')], remedy: [priced('5')] }],
  obligation: [{ action: 'inform', constraint: [where('dateTime', 'lt', '2998-01-01')] }],
});

/** The forms of JSON-LD that the compact policy above does not have. */
export const LINKED_POLICY = {
  '@context': ['http://www.w3.org/ns/odrl.jsonld', { ex: 'https://example.com/', size: { '@id': 'ex:size' } }],
  '@graph': [
    { '@id': 'ex:policy', '@type': 'odrl:Set', 'odrl:permission': { '@id': 'ex:rule' } },
    {
      '@id': 'ex:rule',
      action: [{ 'rdf:value': { '@id': 'odrl:use' }, refinement: [where('resolution', 'lteq', 1200)] }],
      assignee: { '@type': 'PartyCollection', source: 'ex:team', refinement: [where('ex:age', 'gt', 17)] },
      constraint: { andSequence: { '@list': [{ '@id': 'ex:early' }] } },
    },
    { '@id': 'ex:early', leftOperand: 'dateTime', operator: 'lt', rightOperandReference: 'ex:end' },
  ],
};

const shipped = (name) => JSON.parse(readFileSync(`policies/${name}`, 'utf8'));

export const STARTERS = readdirSync('policies')
  .filter((name) => name.endsWith('.cases.json'))
  .map((name) => ({ policy: shipped(name.replace('.cases', '')), cases: shipped(name) }));

export const DECLARED = [
  { name: 'id', type: 'string', required: true, maxLength: 5000 },
  { name: 'code', type: 'string', pattern: '^[a-z]{2,8}(-\\d+)?$', minLength: 2 },
  { name: 'count', type: 'integer', minimum: 1, maximum: 100, default: 10 },
  { name: 'ratio', type: 'number' },
  { name: 'since', type: 'string', format: 'date-time' },
  { name: 'order', type: 'string', enum: ['asc', 'desc'] },
  { name: 'tags', type: 'array', items: { type: 'string' } },
  { name: 'filter', type: 'object' },
  { name: 'exact', type: 'boolean' },
];

export const PARAMETERS = {
  ...{ id: 'item-7', code: 'ab-1', count: 5, ratio: '0.5', since: '2027-01-31T09:00:00Z', order: 'asc' },
  ...{ tags: ['a', 'b'], filter: { colour: 'red' }, exact: true },
};

export const INTENT = {
  intent_name: 'find',
  description: 'Finds items.',
  input_parameters: DECLARED,
  endpoint: { url: 'https://api.example.com/items/{id}?view=full', method: 'GET', content_type: 'application/json' },
  ...{ tags: ['shop'], category: 'retail', version: 'v1.2', action: 'execute', tool: 'find' },
  part_of: ['https://example.com/catalog'],
};

export const SERVICE = {
  'service-info': { name: 'Shop', description: 'Sells things.', service_url: 'https://example.com' },
  'uim-license': 'https://example.com/license',
  'uim-compliance': { standards: ['ISO27001'], 'regional-compliance': { EU: 'GDPR' }, notes: 'None.' },
};

export const AGENTS_FILE = { ...SERVICE, intents: [{ ...INTENT, intent_uid: 'example.org:imported:v1' }] };

export const OPENAPI_YAML = readFileSync('test/cli/samples/pets.yaml', 'utf8');

export const AGENT_TERMS = {
  status: 'active',
  groups: ['https://example.com/partners'],
  attributes: { 'https://example.com/terms/tier': 'gold', [REGION]: ['eu'] },
  billing: { method: 'invoice', id: 'account-1' },
  credit_limit: { amount: '1000000.50', currency: 'USD' },
};

export const EVALUATION = {
  request: { assignee: 'urn:example:agent', action: 'execute', target: SEARCH, context: CONTEXT },
  world: {
    now: '2027-01-31T09:00:00Z',
    memberships: [{ member: 'urn:example:agent', of: 'https://example.com/team' }],
    types: [{ instance: 'urn:example:agent', of: 'urn:example:bot' }],
    duties: [{ duty: '/permission/0/duty/0', state: 'fulfilled' }],
    performed: [{ action: 'attribute', party: 'urn:example:agent', at: '2027-01-30T09:00:00Z', context: { count: 1 } }],
    attributes: { 'urn:example:agent': { 'https://example.com/age': 18 } },
    references: { 'https://example.com/end': '2028-01-01' },
  },
};
