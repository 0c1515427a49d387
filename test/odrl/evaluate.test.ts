import { Ajv } from 'ajv';
import { compilePolicy, explain } from '../../src/lib/odrl/evaluate/evaluate.js';
import { Explanation } from '../../src/lib/odrl/evaluate/schemas.js';
import { ALL, is, pay, policyOf, rule, when } from '../terms/customer.js';

const FACT = 'urn:fact';
const now = '2030-01-16T10:00:00Z';
const fitsSchema = new Ajv({ validateFormats: false }).compile(Explanation);

async function ask(rules: object, request = {}, world = {}) {
  const compiled = compilePolicy(await policyOf(rules));
  const explanation = explain(
    compiled,
    { assignee: 'urn:me', action: 'execute', target: ALL, ...request },
    { now, ...world },
  );
  expect(fitsSchema(explanation)).toBe(true);
  return explanation;
}

const truthOf = async (constraint: object, context = {}, world = {}) =>
  (await ask({ permission: when(constraint) }, { context }, world)).rules[0].premises.constraints[0].truth;

const decimal = (value: string) => ({ '@value': value, '@type': 'xsd:decimal' });

test.each([
  [is(FACT, 'eq', 5), '5.00', 'true'],
  [is(FACT, 'gt', decimal('9007199254740992')), '9007199254740993', 'true'],
  [is(FACT, 'lt', decimal('0.10000000000000000001')), 0.1, 'true'],
  [is(FACT, 'neq', 5), 'five', 'unknown'],
  [is(FACT, 'eq', true), false, 'false'],
  [is(FACT, 'eq', '2030-01-01T00:00:00Z'), '2030-01-01T02:00:00+02:00', 'true'],
  [is(FACT, 'lt', '2030-01-01'), 0, 'unknown'],
  [is(FACT, 'within', { start: 1, end: 3 }), 3, 'true'],
  [is(FACT, 'outside', { start: 1, end: 3 }), 4, 'true'],
  [is(FACT, 'lt', 9, 'urn:metre'), { value: 1, unit: 'urn:metre' }, 'true'],
  [is(FACT, 'lt', 9, 'urn:metre'), { value: 1, unit: 'urn:mile' }, 'unknown'],
  [is(FACT, 'isPartOf', 'urn:europe/france'), 'urn:europe', 'false'],
  [is(FACT, 'isAnyOf', ['a', 'b']), ['a', 'c'], 'unknown'],
  [is('dataRetention', 'lteq', 'P30D'), 'PT720H', 'true'],
  [is('dataRetention', 'lteq', 'P30D'), 'P1Y', 'false'],
  [is('product', 'eq', 123), 123, 'true'],
])('%j with %j is %s', async (constraint, fact, truth) => {
  expect(await truthOf(constraint, { [constraint.leftOperand]: fact })).toBe(truth);
});

test('references and the times of events come from the world, and are unknown without it', async () => {
  const listed = { leftOperand: 'purpose', operator: 'isNoneOf', rightOperandReference: 'urn:banned' };
  const references = { 'urn:banned': ['ads'], 'urn:launch': '2030-02-01' };
  expect(await truthOf(listed, { purpose: 'research' }, { references })).toBe('true');
  expect(await truthOf(listed, { purpose: 'research' })).toBe('unknown');
  expect(await truthOf(is('event', 'lt', 'urn:launch'), {}, { references })).toBe('true');
  expect(await truthOf(is('event', 'lt', 'urn:launch'))).toBe('unknown');
});

test('an explanation shows the values compared, at each level', async () => {
  const { allowed, rules } = await ask({
    permission: when({ or: [is('dateTime', 'lt', '2030-01-01'), is('purpose', 'eq', 'ads')] }),
  });
  expect(allowed).toBe(false);
  expect(rules[0].premises.constraints).toMatchObject([
    {
      operator: 'or',
      truth: 'unknown',
      members: [
        { left_operand: 'dateTime', left: now, operator: 'lt', right: '2030-01-01', truth: 'false' },
        { pointer: '/permission/constraint/0/or/1', left: undefined, right: '"ads"', truth: 'unknown' },
      ],
    },
  ]);
});

test('an action that nobody declared does not slip past a prohibition of use', async () => {
  const rules = { permission: rule({ action: 'urn:scrape' }), prohibition: rule({ action: 'use' }) };
  expect(await ask(rules, { action: 'urn:scrape' })).toMatchObject({ allowed: false, conflict: 'invalid' });
});

test('a missed deadline is a violation, which a late act and its consequence make good', async () => {
  const obligation = { action: 'inform', constraint: is('dateTime', 'lt', '2030-01-01'), consequence: pay('5') };
  const outcome = async (...performed: object[]) => {
    const { allowed, rules } = await ask({ permission: rule(), obligation }, {}, { performed });
    return [allowed, rules[1].state];
  };
  const late = { action: 'inform', at: '2030-01-02T00:00:00Z' };
  const fine = (value: string) => ({ action: 'pay', at: now, context: { payAmount: { value, unit: 'USD' } } });
  expect(await outcome({ ...late, at: '2029-12-31T00:00:00Z' })).toEqual([true, 'fulfilled']);
  expect(await outcome(late, fine('4'))).toEqual([false, 'violated']);
  expect(await outcome(late, fine('5'))).toEqual([true, 'fulfilled']);
});

test('a duty owed after use blocks only once its time has run out', async () => {
  const duty = { action: 'delete', constraint: [is('event', 'gt', 'policyUsage'), is('elapsedTime', 'lteq', 'P7D')] };
  const allowed = async (elapsedTime: string) =>
    (await ask({ permission: rule({ duty }) }, { context: { elapsedTime } })).allowed;
  expect([await allowed('P6D'), await allowed('P8D')]).toEqual([true, false]);
});

test('a Request grants nothing', async () => {
  expect((await ask({ type: 'Request', permission: rule({ assignee: 'urn:me' }) })).allowed).toBe(false);
});
