// What the first release counted and charged, by its own rules, goes on under today's.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from '../support/agent.js';
import { startWithClock } from '../support/clock.js';
import { firstRelease, hasHistory } from '../support/first-release.js';
import { atMost, permitting, policyOf, priced, SEARCH, where } from '../support/policies.js';

const GROUPS = ['urn:gold', 'urn:silver'];
const PLAN = { assignee: GROUPS, constraint: [atMost(3, 'month')], duty: [priced('49', { timeInterval: 'P1M' })] };
const after = (calls) => where('count', 'gt', calls, { unit: 'month' });
const tier = (uid, constraint, price = undefined) => ({
  uid,
  action: 'execute',
  constraint,
  duty: price ? [priced(price)] : [],
});
const FREE = tier('urn:free', [atMost(10, 'month')]);

(hasHistory ? test : test.skip)(
  'counts and paid periods carry over the upgrade, and over an edit after it',
  async () => {
    const builds = mkdtempSync(join(process.env.TEST_BUILD, 'releases-'));
    const authority = await startWithClock(Date.parse('2030-01-20T10:00:00Z'), firstRelease(builds));
    const callsBy = async (agent, calls) => {
      agent.pat = await agent.token();
      let allowed = 0;
      for (let call = 0; call < calls; call++) allowed += Number((await agent.call(SEARCH)).allowed);
      return [allowed, (await agent.usage()).balances[0].amount];
    };
    const edit = async (agent, policy) => (agent.digest = (await authority.publish(agent.policyName, policy)).digest);
    try {
      await authority.addIntent(SEARCH);
      const [same, edited] = await Promise.all(
        [1, 2].map(() => Agent.under(authority, permitting(PLAN), { groups: [GROUPS[1]] })),
      );
      const tiered = await Agent.under(
        authority,
        policyOf({ permission: [FREE, tier('urn:paid', [after(10)], '0.01')] }),
      );
      expect([await callsBy(same, 2), await callsBy(edited, 2), await callsBy(tiered, 35)]).toEqual([
        [2, '49'],
        [2, '49'],
        [35, '0.25'],
      ]);

      await authority.restart({ TEST_MAIN: join(process.env.TEST_BUILD, 'src/main.js') });
      await edit(edited, permitting({ uid: 'urn:plan', constraint: PLAN.constraint }, { obligation: PLAN.duty }));
      const middle = tier('urn:middle', [after(10), atMost(30, 'month')], '0.01');
      await edit(tiered, policyOf({ permission: [FREE, middle, tier('urn:top', [after(30)], '0.005')] }));
      expect([await callsBy(same, 3), await callsBy(edited, 3), await callsBy(tiered, 10)]).toEqual([
        [1, '49'],
        [1, '49'],
        [10, '0.3'],
      ]);

      // The count has moved from the calendar month to the period that was paid for.
      authority.setClock(Date.parse('2030-02-10T10:00:00Z'));
      expect([await callsBy(same, 1), await callsBy(edited, 1)]).toEqual([
        [0, '49'],
        [0, '49'],
      ]);
      authority.setClock(Date.parse('2030-02-20T10:00:00Z'));
      expect([await callsBy(same, 4), await callsBy(edited, 4)]).toEqual([
        [3, '98'],
        [3, '98'],
      ]);
      expect([await authority.verify(), await authority.command('check')]).toMatchObject([
        { code: 0 },
        { differences: [] },
      ]);
    } finally {
      await authority.stop();
    }
  },
);
