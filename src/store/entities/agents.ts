import { Column, Entity } from 'typeorm';
import type { AgentKeyRow, AgentRow } from '../../domain/kernel/rows.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from './columns.js';

@Entity('agents')
export class AgentEntity implements AgentRow {
  @KeyColumn() id!: string;
  @IdColumn() key_thumbprint!: string;
  @TextColumn() status!: AgentRow['status'];
  @JsonColumn() policies!: string[];
  @JsonColumn() groups!: string[];
  @JsonColumn() attributes!: AgentRow['attributes'];
  @JsonColumn({ nullable: true }) billing!: AgentRow['billing'];
  @JsonColumn({ nullable: true }) credit_limit!: AgentRow['credit_limit'];
  @Column('boolean') self_enrolled!: boolean;
  @NumberColumn() created_at!: number;
  @NumberColumn() revoked_record!: number;
}

@Entity('agent_keys')
export class AgentKeyEntity implements AgentKeyRow {
  @KeyColumn() thumbprint!: string;
  @IdColumn() agent_id!: string;
  @JsonColumn() jwk!: AgentKeyRow['jwk'];
  @NumberColumn() revoked_record!: number;
}

/** An unknown agent's request to be let in. It is outside the ledger, and reserves no id. */
@Entity('enrolment_requests')
export class EnrolmentEntity {
  @KeyColumn() key_thumbprint!: string;
  @IdColumn() agent_id!: string;
  @JsonColumn() jwk!: AgentKeyRow['jwk'];
  @NumberColumn() requested_at!: number;
  /** A fingerprint of the address that it came from. */
  @Column({ type: 'text', collation: 'C', default: '' }) source!: string;
}
