import { checkTerms } from '../../src/domain/terms/check.js';
import { termsOf } from './customer.js';

const many = (count, make) => Array.from({ length: count }, (_, number) => make(number));
const where = (leftOperand, operator, rightOperand) => ({ leftOperand, operator, rightOperand });
const open = { action: 'execute' };
const forPurpose = (number) => ({ ...open, constraint: [where('purpose', 'eq', `p${number}`)] });
const capped = (number) => ({ ...open, uid: `urn:rule:${number}`, constraint: [where('count', 'gt', 1000)] });
const faultsOf = async (rules) => checkTerms(await termsOf(rules), undefined).faults.map(({ message }) => message);

test.each([
  [
    'rules',
    (count) => ({ permission: many(count, forPurpose) }),
    1000,
    /tested against 1,001 rules, and the limit is 1,000/,
  ],
  [
    'counted prohibitions',
    (count) => ({ permission: [open], prohibition: many(count, capped) }),
    250,
    /move 251 counts/,
  ],
  [
    'duties',
    (count) => ({
      permission: [{ ...open, duty: many(count, (number) => ({ action: 'attribute', target: `urn:work:${number}` })) }],
    }),
    250,
    /move 251 counts, charges and duties/,
  ],
  [
    'constraints',
    (count) => ({
      permission: [{ ...open, constraint: many(count, (number) => where('purpose', 'neq', `p${number}`)) }],
    }),
    10_000,
    /10,001 constraints and duties/,
  ],
])('one call may meet only so many %s', async (_, policyWith, most, complaint) => {
  expect(await faultsOf(policyWith(most))).toEqual([]);
  expect(await faultsOf(policyWith(most + 1))).toEqual([expect.stringMatching(complaint)]);
});

test.each(['target', 'assignee'])('rules that each have their own %s cost a call nothing', async (member) => {
  const permission = many(2000, (number) => ({ ...forPurpose(number), [member]: `urn:own:${number}` }));
  expect(await faultsOf({ permission })).toEqual([]);
});

test('a shared list of targets counts once for each limit on it', async () => {
  const target = many(1001, (number) => `urn:intent:${number}`);
  const permission = many(100, (number) => ({
    ...open,
    assignee: `urn:agent:${number}`,
    constraint: [where('count', 'lteq', 5)],
  }));
  expect(await faultsOf({ target, permission })).toEqual([expect.stringMatching(/sets 100,100 limits/)]);
});
