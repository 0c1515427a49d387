import { readPolicy } from '../../src/lib/odrl/read/read-policy.js';
import { ODRL, OPERAND_WORDS, words } from '../../src/lib/odrl/vocabulary.js';
import { checkTerms } from '../../src/domain/terms/check.js';
import { compileTerms } from '../../src/domain/terms/terms.js';
import { Customer, documentOf, is, SEARCH, when } from './customer.js';

const OPERATORS = words('eq neq lt lteq gt gteq isA hasPart isPartOf isAllOf isAnyOf isNoneOf within outside use');
const VALUES = [2, 'research', '2030-01-01', 'P1D', '09:00', '09:00-17:00', 'Monday', ['research', 'ads'], [1, 5]];

/** The status of a call with each value as the fact, or undefined if the constraint is refused at publishing. */
async function verdictsOf(constraint, operand) {
  const { policy } = await readPolicy(documentOf({ permission: [when(constraint)] }));
  const terms = policy && compileTerms(policy, 'default');
  if (!terms || checkTerms(terms, [SEARCH]).faults.length) return undefined;
  const customer = Object.assign(new Customer(), { terms });
  return [undefined, ...VALUES].map((fact) => customer.status({ context: { [operand]: fact } }));
}

test('each operand with each operator is refused at publishing or evaluates, and the same in its long spelling', async () => {
  const statuses = new Set();
  for (const operand of OPERAND_WORDS) {
    for (const operator of OPERATORS) {
      for (const value of VALUES) {
        const constraint = is(operand, operator, value);
        const verdicts = await verdictsOf(constraint, operand);
        for (const status of verdicts ?? ['refused']) statuses.add(status);
        if (!verdicts) continue;
        const spelt = await verdictsOf(is(ODRL + operand, `odrl:${operator}`, value), operand);
        expect({ constraint, verdicts: spelt }).toEqual({ constraint, verdicts });
      }
    }
  }
  expect([...statuses].sort()).toEqual([200, 403, 429, 'refused']);
});
