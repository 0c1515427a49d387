import { Injectable } from '@nestjs/common';
import { DataSource, MoreThan, type FindOperator, type Repository } from 'typeorm';
import { choicesOf, NEW_AGENT, saveAgent } from '../core/authority/agents.js';
import { Refusal } from '../core/refusal.js';
import { publicKeyAt } from '../core/signing/key-cache.js';
import type { PublicKey } from '../core/signing/public-key.js';
import { DAY, timestamp } from '../core/time.js';
import { Ledger } from '../ledger/ledger.js';
import { databaseTime } from '../platform/database/clock.js';
import { mapPage, pageBy, type Page, type PageQuery } from '../platform/http/paging.js';
import type { AgentView, Approval, EnrolmentView } from './agents.dto.js';
import { Enrolment } from './agents.entities.js';
import { agentView } from './agents.service.js';

const LIFETIME = 7 * DAY;
const MOST_PENDING = 1000;

const DROP_STALE = `
  DELETE FROM enrolments WHERE requested_at <= $1 OR key_thumbprint IN (
    SELECT key_thumbprint FROM enrolments ORDER BY requested_at DESC OFFSET $2)`;

/** Requests from unknown agents, which wait for an administrator. */
@Injectable()
export class Enrolments {
  private readonly rows: Repository<Enrolment>;

  constructor(
    private readonly ledger: Ledger,
    dataSource: DataSource,
  ) {
    this.rows = dataSource.getRepository(Enrolment);
  }

  /** Notes the request, and gives the refusal that tells the agent to wait. */
  async request(agent_id: string, { thumbprint: key_thumbprint, jwk }: PublicKey): Promise<Refusal> {
    // A key keeps the id that it first asked for, or it could swap it between an administrator's look and approval.
    const pending = await this.rows.findOneBy({ key_thumbprint, ...unexpired() });
    if (!pending) {
      await this.sweep(MOST_PENDING - 1);
      const row = { key_thumbprint, agent_id, jwk: jwk as object, requested_at: Date.now() };
      await this.rows.createQueryBuilder().insert().values(row).orIgnore().execute();
    }
    const message = `The agent "${pending?.agent_id ?? agent_id}" awaits approval with this key. Ask the service's owner, then sign again.`;
    return new Refusal('approval_pending', message, { key_thumbprint });
  }

  async list(query: PageQuery): Promise<Page<EnrolmentView>> {
    return mapPage(await pageBy(this.rows, 'key_thumbprint', query, unexpired()), ({ jwk, requested_at, ...row }) => ({
      ...row,
      public_key: jwk,
      requested_at: timestamp(requested_at),
      expires_at: timestamp(requested_at + LIFETIME),
    }));
  }

  async approve(thumbprint: string, { agent_id: expected, ...terms }: Approval, by: string): Promise<AgentView> {
    const { agent_id, jwk } = await this.pending(thumbprint);
    if (expected !== undefined && expected !== agent_id) {
      throw Refusal.at('/agent_id', `This key asked for the id "${agent_id}".`, 'conflict');
    }
    const agent = await this.ledger.run((tx) => {
      const known = tx.state.agents.get(agent_id);
      if (known && known.key_thumbprint !== thumbprint) {
        throw new Refusal(
          'conflict',
          `The id "${agent_id}" is taken by another key. Reject this request, or replace that key.`,
        );
      }
      return agentView(
        tx.state,
        saveAgent(tx, agent_id, publicKeyAt(jwk), { ...choicesOf(known ?? NEW_AGENT), ...terms }, by),
      );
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

  /** Drops the requests that have expired, and the oldest of those past `most`. */
  async sweep(most = MOST_PENDING): Promise<void> {
    await this.rows.query(DROP_STALE, [(await databaseTime(this.rows)) - LIFETIME, most]);
  }

  private async pending(key_thumbprint: string): Promise<Enrolment> {
    const row = await this.rows.findOneBy({ key_thumbprint, ...unexpired() });
    if (!row) throw new Refusal('not_found', 'No request is pending for this key thumbprint. See GET /v1/enrolments.');
    return row;
  }
}

const unexpired = (): { requested_at: FindOperator<number> } => ({ requested_at: MoreThan(Date.now() - LIFETIME) });
