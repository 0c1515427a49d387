import { Entity } from 'typeorm';
import type { CounterRow } from '../core/state/rows.js';
import { KeyColumn, NumberColumn } from '../platform/database/columns.js';

@Entity('counters')
export class Counter implements CounterRow {
  @KeyColumn() agent_id!: string;
  @KeyColumn() id!: string;
  @NumberColumn() value!: number;
  @NumberColumn({ nullable: true }) until!: number | null;
}
