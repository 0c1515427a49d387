import { applyTotals } from '../../src/core/state/apply-usage.js';
import { State } from '../../src/core/state/state.js';
import { Customer, pay, rule } from './customer.js';

test('a million charges of 0.0001 total exactly 100', async () => {
  const { charges } = (await Customer.under({ permission: [rule({ duty: [pay('0.0001')] })] })).call();
  const state = new State(true);
  for (let index = 1; index <= 1_000_000; index++) {
    applyTotals(state, { kind: 'decision', index, agent_id: 'agent', charges });
    state.changes.length = 0;
  }
  expect(state.balances.of('agent').get('USD').owed).toBe('100');
});
