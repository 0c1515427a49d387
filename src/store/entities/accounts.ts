import { Column, Entity, Index } from 'typeorm';
import type { BalanceRow, CounterRow, DutyRow } from '../../domain/kernel/rows.js';
import { IdColumn, JsonColumn, KeyColumn, NumberColumn, TextColumn } from './columns.js';

@Entity('usage_counters')
export class CounterEntity implements CounterRow {
  @KeyColumn() agent_id!: string;
  @KeyColumn() id!: string;
  @NumberColumn() value!: number;
  @NumberColumn({ nullable: true }) until!: number | null;
}

@Entity('balances')
export class BalanceEntity implements BalanceRow {
  @KeyColumn() agent_id!: string;
  @KeyColumn() currency!: string;
  @Column('numeric') owed!: string;
  @Column('numeric') paid!: string;
  @NumberColumn() record!: number;
}

@Entity('duties')
@Index('duties_by_agent', ['agent_id'])
@Index('duties_by_deadline', ['due_at'], { where: "state = 'pending'" })
export class DutyEntity implements DutyRow {
  @KeyColumn() id!: string;
  @IdColumn() agent_id!: string;
  @TextColumn() state!: DutyRow['state'];
  @NumberColumn({ nullable: true }) due_at!: number | null;
  @JsonColumn() duty!: DutyRow['duty'];
}
