import { Injectable } from '@nestjs/common';
import { requireAgent } from '../../../domain/agents/agent.js';
import { requireIntent } from '../../../domain/catalog/intent.js';
import type { AgentSpec } from '../../../domain/simulation/format.js';
import type { AgentRow } from '../../../domain/kernel/rows.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { Settings } from '../../../platform/config/settings.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { type TaskRunner, Workers } from '../../../platform/workers/workers.js';
import { catalogAsJson } from './catalog-copy.js';
import { Trial } from './drafting.dto.js';
import { Policies } from './policies.service.js';
import type * as tasks from './trial.tasks.js';

@Injectable()
export class Trials {
  private readonly inWorker: TaskRunner<typeof tasks>;

  constructor(
    private readonly ledger: Ledger,
    private readonly policies: Policies,
    private readonly settings: Settings,
    workers: Workers,
  ) {
    this.inWorker = workers.tasksIn(new URL('trial.tasks.js', import.meta.url), 'drafts');
  }

  /** `text` is the request's body. */
  run(text: string, sender: Sender): Promise<Trial> {
    return this.inWorker(
      sender,
      'tryCalls',
      { text, issuer: this.settings.issuer },
      {
        findParent: this.policies.findParent,
        settingOf: ({ intent_uid, agent_id }) =>
          this.ledger.read(({ state, now }) => {
            requireIntent(state, intent_uid);
            const agent = agent_id === undefined ? { billing: true } : specOf(requireAgent(state, agent_id));
            return { catalog: catalogAsJson(state), agent, now };
          }),
      },
    );
  }
}

function specOf({ id, groups, attributes, billing, credit_limit }: AgentRow): AgentSpec {
  const limit = credit_limit ? `${credit_limit.amount} ${credit_limit.currency}` : undefined;
  return { id, groups: [...groups], attributes, billing: billing !== null, credit_limit: limit };
}
