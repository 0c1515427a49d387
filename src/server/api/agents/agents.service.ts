import { Injectable } from '@nestjs/common';
import { DataSource, ILike } from 'typeorm';
import { choicesOf, NEW_AGENT, requireAgent, saveAgent } from '../../../domain/agents/agent.js';
import { publicKeyAt } from '../../../lib/jws/keys.js';
import type { AgentRow } from '../../../domain/kernel/rows.js';
import type { State } from '../../../domain/kernel/state.js';
import { timestamp } from '../../../lib/time.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { type Page, pageBy } from '../../http/paging.js';
import type { AgentBody, AgentPatch, AgentsQuery, AgentView } from './agents.dto.js';
import { AgentEntity } from '../../../store/entities/agents.js';

@Injectable()
export class Agents {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  replace(
    id: string,
    { public_key, ...terms }: AgentBody,
    by: string,
  ): Promise<{ agent: AgentView; created: boolean }> {
    const key = publicKeyAt(public_key, '/public_key');
    return this.ledger.run((tx) => {
      const before = tx.state.agents.get(id);
      // Registering an agent again must not lift its suspension by accident.
      const choices = { ...NEW_AGENT, status: (before ?? NEW_AGENT).status, ...terms };
      return { agent: agentView(tx.state, saveAgent(tx, id, key, choices, by)), created: !before };
    });
  }

  change(id: string, { public_key, ...terms }: AgentPatch, by: string): Promise<AgentView> {
    const newKey = public_key === undefined ? undefined : publicKeyAt(public_key, '/public_key');
    return this.ledger.run((tx) => {
      const before = requireAgent(tx.state, id);
      const key = newKey ?? publicKeyAt(tx.state.agentKeys.require(before.key_thumbprint).jwk);
      return agentView(tx.state, saveAgent(tx, id, key, { ...choicesOf(before), ...terms }, by));
    });
  }

  one(id: string): Promise<AgentView> {
    return this.ledger.read(({ state }) => agentView(state, requireAgent(state, id)));
  }

  async list(query: AgentsQuery): Promise<Page<AgentView>> {
    const { status, search = '' } = query;
    const holding = ILike(`%${search.replace(/[\\%_]/g, '\\$&')}%`);
    const page = await pageBy(this.dataSource.getRepository(AgentEntity), 'id', query, { status, id: holding });
    return this.ledger.readEach(page, ({ state }, agent) => agentView(state, agent));
  }
}

export function agentView(state: State, agent: AgentRow): AgentView {
  const { id, key_thumbprint, groups } = agent;
  const key = state.agentKeys.require(key_thumbprint);
  return {
    id,
    ...choicesOf(agent),
    groups: [...groups],
    key_thumbprint,
    public_key: key.jwk,
    key_revoked: key.revoked_record > 0,
    created_at: timestamp(agent.created_at),
  };
}
