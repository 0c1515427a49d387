import { Column, Entity } from 'typeorm';
import type { ApiKeyRow, SigningKeyRow } from '../../domain/kernel/rows.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from './columns.js';

@Entity('api_keys')
export class ApiKeyEntity implements ApiKeyRow {
  @KeyColumn() digest!: string;
  @IdColumn() id!: string;
  @TextColumn() name!: string;
  @TextColumn() role!: ApiKeyRow['role'];
  @NumberColumn() created_at!: number;
  @NumberColumn() revoked_record!: number;
}

@Entity('signing_keys')
export class SigningKeyEntity implements SigningKeyRow {
  @KeyColumn() kid!: string;
  @TextColumn() use!: SigningKeyRow['use'];
  @TextColumn() algorithm!: SigningKeyRow['algorithm'];
  @JsonColumn() jwk!: SigningKeyRow['jwk'];
  @TextColumn() secret!: string;
  @NumberColumn() signs_from!: number;
  @NumberColumn() record!: number;
  @NumberColumn() revoked_record!: number;
}

/** Outside the ledger, which auditors read. */
@Entity('secrets')
export class SecretEntity {
  @KeyColumn() name!: string;
  /** AES-256-GCM under the master key: the nonce, the tag, then the ciphertext. */
  @Column('bytea') sealed!: Buffer;
}
