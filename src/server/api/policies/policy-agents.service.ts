import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { hasTakenEffect, newestVersion } from '../../../domain/kernel/versions.js';
import { requirePolicy } from '../../../domain/policies/policy.js';
import { boundVersion } from '../../../domain/tokens/binding.js';
import { noticeTo } from '../../../domain/tokens/notice.js';
import { Settings } from '../../../platform/config/settings.js';
import { STANDING_AGREEMENTS } from '../../../store/ledger/grants-sql.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { type Page, pageOf } from '../../http/paging.js';
import type { PolicyAgent, PolicyAgentsQuery } from './policies.dto.js';

/**
 * The agents that have signed any version of the policy $1 and still have it on their record, and whether each has
 * accepted the version $2. An early signature that was revoked must be made again, unless $3, that version is in effect.
 */
const AGENTS = `(
  SELECT g.agent_id, bool_or(g.version_id = $2 AND ($3 OR s.agent_id IS NOT NULL)) AS accepted
  FROM agreements g JOIN agents a ON a.id = g.agent_id
  LEFT JOIN ${STANDING_AGREEMENTS} s ON s.agent_id = g.agent_id AND s.version_id = g.version_id AND s.version_id = $2
  WHERE g.policy = $1 AND a.policies::jsonb @> jsonb_build_array($1::text)
  GROUP BY g.agent_id)`;

const PAGE = `
  SELECT * FROM ${AGENTS} a WHERE agent_id > $4 AND accepted = coalesce($5, accepted) ORDER BY agent_id LIMIT $6`;

/** Who has accepted a policy's newest version, and who has yet to. */
@Injectable()
export class PolicyAgents {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
    private readonly settings: Settings,
  ) {}

  async list(name: string, query: PolicyAgentsQuery): Promise<Page<PolicyAgent>> {
    const newest = await this.ledger.read(({ state, now }) => {
      const version = newestVersion(state, requirePolicy(state, name));
      return [version.id, hasTakenEffect(version, now)];
    });
    const find = (take: number): Promise<Pick<PolicyAgent, 'agent_id' | 'accepted'>[]> =>
      this.dataSource.query(PAGE, [name, ...newest, query.after ?? '', query.accepted ?? null, take]);
    return this.ledger.readEach(await pageOf(query, find, (row) => row.agent_id), (view, row) => ({
      ...row,
      version: boundVersion(view, row.agent_id, name)?.version ?? null,
      deadline: noticeTo(view, row.agent_id, name, this.settings.issuer)?.deadline ?? null,
    }));
  }

  /** The version need not exist yet, as in a dry run. */
  async countYetToAccept(name: string, version: { id: string; inEffect: boolean }): Promise<number> {
    const [{ count }] = await this.dataSource.query<[{ count: number }]>(
      `SELECT count(*) FROM ${AGENTS} a WHERE NOT accepted`,
      [name, version.id, version.inEffect],
    );
    return count;
  }
}
