import { Injectable } from '@nestjs/common';
import { DataSource, ILike } from 'typeorm';
import {
  choicesOf,
  choicesWith,
  isUnchanged,
  NEW_AGENT,
  requireAgent,
  saveAgent,
} from '../../../domain/agents/agent.js';
import { publicKeyAt } from '../../../lib/jws/keys.js';
import { Refusal } from '../../../lib/refusal.js';
import { type Precondition, requireAsRead } from '../../../domain/kernel/precondition.js';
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

  save(
    id: string,
    body: AgentBody,
    by: string,
    precondition?: Precondition,
  ): Promise<{ agent: AgentView; created: boolean }> {
    const { id: sentId = id, public_key, key_thumbprint, key_revoked, created_at, self_enrolled, ...terms } = body;
    if (sentId !== id) throw Refusal.at('/id', `\`id\` must be the id in the path, "${id}".`);
    const key = publicKeyAt(public_key, '/public_key');
    return this.ledger.run((tx) => {
      requireAgentAsRead(tx.state, id, precondition);
      const before = tx.state.agents.get(id);
      // Registering an agent again must not lift its suspension or its credit limit by accident.
      const { status, credit_limit } = before ?? NEW_AGENT;
      const choices = { ...NEW_AGENT, status, credit_limit, ...terms };
      // Saving a self-enrolled agent vouches for it, which sending its GET back must not do.
      const isSentBack = self_enrolled && before && isUnchanged(before, key, choices);
      const agent = isSentBack ? before : saveAgent(tx, id, key, choices, by);
      return { agent: agentView(tx.state, agent), created: !before };
    });
  }

  change(
    id: string,
    { public_key, ...terms }: AgentPatch,
    by: string,
    precondition?: Precondition,
  ): Promise<AgentView> {
    const newKey = public_key === undefined ? undefined : publicKeyAt(public_key, '/public_key');
    return this.ledger.run((tx) => {
      requireAgentAsRead(tx.state, id, precondition);
      const before = requireAgent(tx.state, id);
      const key = newKey ?? publicKeyAt(tx.state.agentKeys.require(before.key_thumbprint).jwk);
      return agentView(tx.state, saveAgent(tx, id, key, choicesWith(before, terms), by));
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

export function requireAgentAsRead(state: State, id: string, precondition: Precondition | undefined): void {
  const agent = state.agents.get(id);
  requireAsRead(precondition, agent && agentView(state, agent), `the agent "${id}"`);
}

/** An agent's tag is that of this view, so it must hold all that a PUT can set, and nothing that calls change. */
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
    self_enrolled: agent.self_enrolled,
    created_at: timestamp(agent.created_at),
  };
}
