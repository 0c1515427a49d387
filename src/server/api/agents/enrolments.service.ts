import { Injectable } from '@nestjs/common';
import { DataSource, type FindOperator, LessThanOrEqual, MoreThan, type Repository } from 'typeorm';
import { choicesWith, saveAgent } from '../../../domain/agents/agent.js';
import type { Precondition } from '../../../domain/kernel/precondition.js';
import { fingerprintOf } from '../../../lib/digest.js';
import { Refusal } from '../../../lib/refusal.js';
import { publicKeyAt } from '../../../lib/jws/keys.js';
import type { PublicKey } from '../../../lib/jws/keys.js';
import { DAY, timestamp } from '../../../lib/time.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { databaseTime } from '../../../store/database/time.js';
import { endIfFrozen } from '../../../store/database/time.js';
import { Allowance } from '../../../platform/fairness/allowance.js';
import type { Sender } from '../../../platform/fairness/sender.js';
import { mapPage, type Page, pageBy, type PageQuery } from '../../http/paging.js';
import type { AgentView, Approval, EnrolmentView } from './agents.dto.js';
import { EnrolmentEntity } from '../../../store/entities/agents.js';
import { agentView, requireAgentAsRead } from './agents.service.js';

export const ENROLMENT_LIFETIME = 7 * DAY;
const MOST_PENDING = 1000;

/** When the list is full, drops the latest request of the busiest address, if it has at least two more than $1. */
const MAKE_ROOM = `
  WITH busiest AS (SELECT source, count(*) FROM enrolment_requests GROUP BY source ORDER BY count(*) DESC LIMIT 1)
  DELETE FROM enrolment_requests WHERE key_thumbprint = (
    SELECT key_thumbprint FROM enrolment_requests JOIN busiest USING (source)
    WHERE busiest.count > 1 + (SELECT count(*) FROM enrolment_requests WHERE source = $1)
    ORDER BY requested_at DESC LIMIT 1)`;

type Enrolment = Pick<EnrolmentEntity, keyof EnrolmentEntity>;

/** Requests from unknown agents, which wait for an administrator. */
@Injectable()
export class Enrolments {
  private readonly rows: Repository<EnrolmentEntity>;
  private readonly turns = new Allowance(1, 'the requests for approval that are being stored');

  constructor(
    private readonly ledger: Ledger,
    dataSource: DataSource,
  ) {
    this.rows = dataSource.getRepository(EnrolmentEntity);
  }

  /** Notes the request, and gives the refusal that tells the agent to wait. */
  async request(agent_id: string, { thumbprint: key_thumbprint, jwk }: PublicKey, sender: Sender): Promise<Refusal> {
    const row = { key_thumbprint, agent_id, jwk, requested_at: Date.now(), source: fingerprintOf(sender.id) };
    const pending = await this.turns.during(sender, () => this.findOrAdd(row));
    if (!pending) {
      const message = `${MOST_PENDING} agents await approval, which is the limit. Try again later, or give your public key to the service's owner.`;
      return new Refusal('too_many_requests', message, { retry_after: 60, key_thumbprint });
    }
    const message = `The agent "${pending.agent_id}" awaits approval with this key. Ask the service's owner, then sign again.`;
    return new Refusal('approval_pending', message, { key_thumbprint });
  }

  async list(query: PageQuery): Promise<Page<EnrolmentView>> {
    return mapPage(
      await pageBy(this.rows, 'key_thumbprint', query, unexpired()),
      ({ jwk, requested_at, source, ...row }) => ({
        ...row,
        public_key: jwk,
        requested_at: timestamp(requested_at),
        expires_at: timestamp(requested_at + ENROLMENT_LIFETIME),
      }),
    );
  }

  async approve(
    thumbprint: string,
    { agent_id: expected, ...terms }: Approval,
    by: string,
    precondition?: Precondition,
  ): Promise<AgentView> {
    const { agent_id, jwk } = await this.pending(thumbprint);
    if (expected !== undefined && expected !== agent_id) {
      throw Refusal.at('/agent_id', `This key asked for the id "${agent_id}".`, 'conflict');
    }
    const agent = await this.ledger.run((tx) => {
      requireAgentAsRead(tx.state, agent_id, precondition);
      const known = tx.state.agents.get(agent_id);
      if (known && known.key_thumbprint !== thumbprint) {
        throw new Refusal(
          'conflict',
          `The id "${agent_id}" is taken by another key. Reject this request, or replace that key.`,
        );
      }
      return agentView(tx.state, saveAgent(tx, agent_id, publicKeyAt(jwk), choicesWith(known, terms), by));
    });
    await this.settle(thumbprint);
    return agent;
  }

  async reject(thumbprint: string): Promise<void> {
    await this.rows.remove(await this.pending(thumbprint));
  }

  /** Drops the request of a key that is now registered. */
  async settle(thumbprint: string): Promise<void> {
    await this.rows.delete({ key_thumbprint: thumbprint });
  }

  /** Undefined if there is no room for it. */
  private async findOrAdd(request: Enrolment): Promise<Enrolment | undefined> {
    // A key keeps the id that it first asked for, or it could swap it between an administrator's look and approval.
    const pending = await this.rows.findOneBy({ key_thumbprint: request.key_thumbprint, ...unexpired() });
    if (pending) return pending;
    return this.rows.manager.transaction(async (manager) => {
      await manager.query(`${endIfFrozen(3)}; SELECT pg_advisory_xact_lock(hashtext('enrolments'))`);
      const rows = manager.getRepository(EnrolmentEntity);
      await rows.delete({ requested_at: LessThanOrEqual((await databaseTime(rows)) - ENROLMENT_LIFETIME) });
      if ((await rows.count()) >= MOST_PENDING) {
        const [, dropped] = await rows.query<[unknown, number]>(MAKE_ROOM, [request.source]);
        if (!dropped) return undefined;
      }
      await rows
        .createQueryBuilder()
        .insert()
        .values({ ...request, jwk: request.jwk as object })
        .orIgnore()
        .execute();
      return request;
    });
  }

  private async pending(key_thumbprint: string): Promise<EnrolmentEntity> {
    const row = await this.rows.findOneBy({ key_thumbprint, ...unexpired() });
    if (!row) throw new Refusal('not_found', 'No request is pending for this key thumbprint. See GET /v1/enrolments.');
    return row;
  }
}

const unexpired = (): { requested_at: FindOperator<number> } => ({
  requested_at: MoreThan(Date.now() - ENROLMENT_LIFETIME),
});
