import { Entity, Index } from 'typeorm';
import type { DutyRow } from '../core/state/rows.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from '../platform/database/columns.js';

@Entity('duties')
@Index('duties_by_agent', ['agent_id'])
@Index('duties_by_deadline', ['due_at'], { where: "state = 'pending'" })
export class Duty implements DutyRow {
  @KeyColumn() id!: string;
  @IdColumn() agent_id!: string;
  @TextColumn() state!: DutyRow['state'];
  @NumberColumn({ nullable: true }) due_at!: number | null;
  @JsonColumn() duty!: DutyRow['duty'];
}
