/** What is nobody's abuse, but held up calls all the same. Each scenario sets itself up, and gives the disturbance. */
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, permitting, SEARCH } from '../support/policies.js';

export const SCENARIOS = {
  async 'probes and reads of a standby replica'(authority) {
    if (!authority.env.DATABASE_URL)
      return async () => assert.equal((await authority.request('GET', '/readyz')).status, 200);
    const standby = await Authority.start({ PAT_ISSUER: authority.url }, authority.store);
    return async () => {
      try {
        for (let round = 0; round < 20; round++) {
          assert.equal((await standby.request('GET', '/readyz')).status, 200);
          await standby.must('GET', '/v1/agents?limit=1');
          await setTimeout(50);
        }
      } finally {
        await standby.halt();
      }
    };
  },

  async 'calls whose counter the database refuses'(authority) {
    const unlucky = await Agent.under(authority, permitting({ constraint: [atMost(1e6)] }));
    await authority.sql(`ALTER TABLE usage_counters ADD CHECK (agent_id <> '${unlucky.id}' OR value < 3)`);
    const call = () => authority.admin('POST', '/v1/authorize', { token: unlucky.pat, intent_uid: SEARCH });
    return async () => {
      for (let refused = 0, round = 0; refused < 100; round++) {
        assert.ok(round < 200, 'The refusal never reached a call.');
        refused += (await Promise.all(Array.from({ length: 20 }, call))).filter(({ status }) => status === 500).length;
        await setTimeout(50);
      }
    };
  },
};
