import { Entity } from 'typeorm';
import type { IntentRow, ServiceRow } from '../../domain/kernel/rows.js';
import { JsonColumn, KeyColumn, NumberColumn } from './columns.js';

@Entity('services')
export class ServiceEntity implements ServiceRow {
  @KeyColumn() origin!: string;
  @JsonColumn() issuers!: string[];
  @JsonColumn({ nullable: true }) description!: ServiceRow['description'];
  @NumberColumn() format!: number;
  @NumberColumn() semantics!: number;
}

@Entity('intents')
export class IntentEntity implements IntentRow {
  @KeyColumn() uid!: string;
  @JsonColumn() definition!: IntentRow['definition'];
}
