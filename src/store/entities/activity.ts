import { Column, Entity, PrimaryColumn } from 'typeorm';
import { KeyColumn, NumberColumn } from './columns.js';

/** Sums of the records in one bucket of time. They are derived: an emptied table fills again. */
@Entity('activity')
export class ActivityTotalEntity {
  /** What `key` is. The one `cursor` row is in this table so that it is emptied or restored with the sums. */
  @KeyColumn() subject!: 'code' | 'currency' | 'agent' | 'cursor';
  @PrimaryColumn('bigint') width_ms!: number;
  @PrimaryColumn('bigint') start!: number;
  /** Allowed calls have the empty code. */
  @KeyColumn() key!: string;
  @NumberColumn() allowed!: number;
  @NumberColumn() denied!: number;
  /** For a currency, charges less credits. For the cursor, how many records are summed. */
  @Column('numeric') amount!: string;
}
