import { Column, Entity, Index } from 'typeorm';
import type { AgreementRow, TokenRow } from '../../domain/kernel/rows.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from './columns.js';

@Entity('agreements')
@Index('agreements_in_order', ['record'])
export class AgreementEntity implements AgreementRow {
  @KeyColumn() agent_id!: string;
  @KeyColumn() version_id!: string;
  @IdColumn() policy!: string;
  @IdColumn() key_thumbprint!: string;
  @TextColumn({ nullable: true }) purpose!: string | null;
  @NumberColumn() agreed_at!: number;
  @NumberColumn() first_agreed_at!: number;
  @NumberColumn() record!: number;
}

/** What a token grants. The token itself is never stored. */
@Entity('issued_tokens')
@Index('tokens_in_order', ['record'])
@Index('tokens_by_agent', ['agent_id', 'record'])
@Index('tokens_by_expiry', ['expires_at'])
export class TokenEntity implements TokenRow {
  @KeyColumn() jti!: string;
  @IdColumn() agent_id!: string;
  @IdColumn() policy!: string;
  @IdColumn() version_id!: string;
  @TextColumn({ nullable: true }) kid!: string | null;
  @JsonColumn() scope!: string[];
  @Column('boolean') narrowed!: boolean;
  @TextColumn({ nullable: true }) audience!: string | null;
  @TextColumn({ nullable: true }) purpose!: string | null;
  @NumberColumn() first_agreed_at!: number;
  @IdColumn() chain!: string;
  @NumberColumn() chain_ends_at!: number;
  @NumberColumn() issued_at!: number;
  @NumberColumn() expires_at!: number;
  @NumberColumn() record!: number;
  @NumberColumn() revoked_record!: number;
}
