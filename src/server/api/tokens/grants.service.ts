import { Injectable } from '@nestjs/common';
import { DataSource, MoreThan } from 'typeorm';
import { versionId } from '../../../domain/kernel/ids.js';
import type { State } from '../../../domain/kernel/state.js';
import { TOKEN_RETENTION } from '../../../domain/tokens/grant-token.js';
import { type RevocationSubject, subjectOf } from '../../../domain/tokens/revocation.js';
import { type Grant, revocationOf } from '../../../domain/tokens/validity.js';
import { timestamp } from '../../../lib/time.js';
import { AgreementEntity, TokenEntity } from '../../../store/entities/grants.js';
import { LIVE_TOKENS } from '../../../store/ledger/grants-sql.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { type Page, pageBy } from '../../http/paging.js';
import type { AgreementView, GrantsQuery, GrantView, RevocationBody, Revoked, TokenView } from './tokens.dto.js';

/** Lists and revokes tokens and agreements. */
@Injectable()
export class Grants {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  async tokens(query: GrantsQuery): Promise<Page<TokenView>> {
    const page = await pageBy(this.dataSource.getRepository(TokenEntity), 'record', query, {
      agent_id: query.agent_id,
      policy: query.policy,
      // Leaves out chains past their retention, whose rows the cleanup job may have partly deleted.
      chain_ends_at: MoreThan(Date.now() - TOKEN_RETENTION),
    });
    return this.ledger.readEach(page, ({ state, now }, token) => {
      const { jti, scope, audience, chain, issued_at, expires_at } = token;
      const grant = grantView(state, token);
      const status = grant.revoked_by_record ? 'revoked' : now < expires_at ? 'active' : 'expired';
      return {
        jti,
        status,
        ...grant,
        scope,
        audience,
        chain,
        issued_at: timestamp(issued_at),
        expires_at: timestamp(expires_at),
      };
    });
  }

  async agreements(query: GrantsQuery): Promise<Page<AgreementView>> {
    const page = await pageBy(this.dataSource.getRepository(AgreementEntity), 'record', query, {
      agent_id: query.agent_id,
      policy: query.policy,
    });
    return this.ledger.readEach(page, ({ state }, agreement) => {
      const grant = grantView(state, agreement);
      const status = grant.revoked_by_record ? 'revoked' : 'standing';
      return { ...grant, status, key_thumbprint: agreement.key_thumbprint, agreed_at: timestamp(agreement.agreed_at) };
    });
  }

  async revoke(body: RevocationBody, by: string): Promise<Revoked> {
    const subject = await this.ledger.read((view) => subjectOf(view, body));
    const tokens = await this.liveTokensOf(subject);
    if (body.dry_run) return { record: null, tokens };
    const { index } = await this.ledger.run((tx) =>
      tx.append({ kind: 'revocation', by, ...subject, reason: body.reason }),
    );
    return { record: index, tokens };
  }

  private async liveTokensOf(subject: RevocationSubject): Promise<number> {
    const [condition, ...values] = conditionFor(subject);
    const [{ count }] = await this.dataSource.query<[{ count: number }]>(
      `SELECT count(*) FROM ${LIVE_TOKENS} t WHERE ${condition}`,
      values,
    );
    return count;
  }
}

function conditionFor(subject: RevocationSubject): [string, ...string[]] {
  if ('jti' in subject)
    return [
      'agent_id = $1 AND chain = (SELECT chain FROM issued_tokens WHERE jti = $2)',
      subject.agent_id,
      subject.jti,
    ];
  if ('key_thumbprint' in subject)
    return ['agent_id = $1 AND key_thumbprint = $2', subject.agent_id, subject.key_thumbprint];
  if ('agent_id' in subject) return ['agent_id = $1', subject.agent_id];
  const { policy, version } = subject;
  return version === undefined ? ['policy = $1', policy] : ['version_id = $1', versionId(policy, version)];
}

function grantView(state: State, grant: Grant): GrantView {
  const { agent_id, policy, purpose, record } = grant;
  const { version, digest } = state.versions.require(grant.version_id);
  return { agent_id, policy, version, digest, purpose, record, revoked_by_record: revocationOf(state, grant) ?? null };
}
