import { Column, Entity } from 'typeorm';
import type { BalanceRow } from '../core/state/rows.js';
import { KeyColumn, NumberColumn } from '../platform/database/columns.js';

@Entity('balances')
export class Balance implements BalanceRow {
  @KeyColumn() agent_id!: string;
  @KeyColumn() currency!: string;
  @Column('numeric') owed!: string;
  @Column('numeric') paid!: string;
  @NumberColumn() record!: number;
}
