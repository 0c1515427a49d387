import { Column, Entity } from 'typeorm';
import type { PolicyDocumentRow, PolicyRow, PolicyVersionRow } from '../../domain/kernel/rows.js';
import type { Lineage } from '../../domain/terms/lineage.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from './columns.js';

@Entity('policies')
export class PolicyEntity implements PolicyRow {
  @KeyColumn() name!: string;
  @NumberColumn() version!: number;
  @IdColumn() digest!: string;
  @TextColumn({ nullable: true }) uid!: string | null;
  @Column('boolean') public!: boolean;
  @NumberColumn({ nullable: true }) grace_until!: number | null;
  @JsonColumn() earlier_versions!: number[];
  @NumberColumn() revoked_record!: number;
}

@Entity('policy_versions')
export class PolicyVersionEntity implements PolicyVersionRow {
  @KeyColumn() id!: string;
  @IdColumn() name!: string;
  @NumberColumn() version!: number;
  @IdColumn() digest!: string;
  @NumberColumn() published_at!: number;
  @JsonColumn({ nullable: true }) lineage!: Lineage | null;
  @NumberColumn({ nullable: true }) effective_at!: number | null;
  @NumberColumn({ nullable: true }) ends_at!: number | null;
  @NumberColumn() record!: number;
  @NumberColumn() revoked_record!: number;
}

@Entity('policy_documents')
export class PolicyDocumentEntity implements PolicyDocumentRow {
  @KeyColumn() digest!: string;
  @TextColumn() text!: string;
}
