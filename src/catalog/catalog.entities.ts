import { Entity } from 'typeorm';
import type { IntentRow, ServiceRow } from '../core/state/rows.js';
import { JsonColumn, KeyColumn } from '../platform/database/columns.js';

@Entity('services')
export class Service implements ServiceRow {
  @KeyColumn() origin!: string;
  @JsonColumn() issuers!: string[];
  @JsonColumn({ nullable: true }) description!: ServiceRow['description'];
}

@Entity('intents')
export class StoredIntent implements IntentRow {
  @KeyColumn() uid!: string;
  @JsonColumn() definition!: IntentRow['definition'];
}
