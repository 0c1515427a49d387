/** A table's rows in memory, loaded a partition at a time: one row, all of one agent's rows, or the whole table. */

/** Thrown when a command reads a partition that is not in memory. The ledger loads it and runs the command again. */
export class NotLoaded {
  constructor(
    readonly table: AnyTable,
    readonly partition: string,
    /** What else the command found missing, if it went on looking. */
    readonly others: readonly NotLoaded[] = [],
  ) {}
}

export interface Change {
  table: AnyTable;
  partition: string;
  key: string;
  /** Null when the row was known not to exist. */
  before: object | null | undefined;
  after: object | undefined;
}

export interface Journal {
  /** True when every row is in memory, as in a replay, so that what is not there does not exist. */
  readonly complete: boolean;
  readonly changes: Change[];
}

export interface AnyTable {
  readonly name: string;
  readonly keyColumn: string;
  /** The column that a partition is selected by; undefined when the whole table is one partition. */
  readonly partitionColumn: string | undefined;
  /** About how much memory its rows and known gaps take. */
  readonly bytes: number;
  fill(partitions: Iterable<string>, rows: readonly object[]): void;
  restore(change: Change): void;
  forget(): void;
  rows(): Iterable<object>;
}

type TextColumn<Row> = { [Column in keyof Row]: Row[Column] extends string ? Column : never }[keyof Row] & string;

function required<Row>({ name }: AnyTable, key: string, row: Row | undefined): Row {
  if (!row) throw new Error(`The table ${name} has no row "${key}".`);
  return row;
}

const ENTRY_BYTES = 100;

/** A rough measure of the heap that parsed JSON takes. */
function bytesOf(value: unknown): number {
  if (typeof value === 'string') return 24 + value.length;
  if (typeof value !== 'object' || value === null) return 8;
  let bytes = 48;
  for (const name in value) bytes += 8 + bytesOf((value as Record<string, unknown>)[name]);
  return bytes;
}

/** Each row is its own partition. */
export class RowTable<Row extends object> implements AnyTable {
  private known = new Map<string, Row | null>();
  /** What was known at the last `age`. A row moves back when it is used. */
  private idle = new Map<string, Row | null>();
  /** While this is set, a row that is not in memory is taken not to exist. Whoever set it must confirm these keys. */
  presumedAbsent: Set<string> | undefined;
  /** The size of the rows that have been used since the last `age`. */
  bytes = 0;
  readonly partitionColumn: string;

  constructor(
    private readonly journal: Journal,
    readonly name: string,
    readonly keyColumn: TextColumn<Row>,
  ) {
    this.partitionColumn = keyColumn;
  }

  get(key: string): Row | undefined {
    const row = this.known.get(key);
    return (row === undefined && !this.journal.complete ? this.recall(key) : row) ?? undefined;
  }

  /** For a row that another row refers to. */
  require(key: string): Row {
    return required(this, key, this.get(key));
  }

  put(row: Row): void {
    const key = row[this.keyColumn] as string;
    this.journal.changes.push({ table: this, partition: key, key, before: this.known.get(key), after: row });
    this.remember(key, row);
  }

  fill(keys: Iterable<string>, rows: readonly Row[]): void {
    // A row that was put while these were loading is newer than they are.
    const found = new Map(rows.map((row) => [row[this.keyColumn] as string, row]));
    for (const key of keys) if (!this.known.has(key)) this.remember(key, found.get(key) ?? null);
  }

  restore({ key, before }: Change): void {
    if (before === undefined) this.known.delete(key);
    else this.known.set(key, before as Row | null);
  }

  forget(): void {
    this.known.clear();
    this.idle.clear();
    this.bytes = 0;
  }

  /** Drops the rows that nothing has used since the last time. */
  age(): void {
    this.idle = this.known;
    this.known = new Map();
    this.bytes = 0;
  }

  /** Drops rows that have outlived their use, as the database's sweep does. */
  sweep(isObsolete: (row: Row) => boolean): void {
    for (const [key, row] of this.known) if (row && isObsolete(row)) this.known.delete(key);
  }

  *rows(): Iterable<Row> {
    for (const row of this.known.values()) if (row) yield row;
  }

  private remember(key: string, row: Row | null): void {
    this.known.set(key, row);
    if (!this.journal.complete) this.bytes += ENTRY_BYTES + key.length + bytesOf(row);
  }

  private recall(key: string): Row | null | undefined {
    const row = this.idle.get(key);
    if (row !== undefined) this.remember(key, row);
    else if (this.presumedAbsent) this.presumedAbsent.add(key);
    else throw new NotLoaded(this, key);
    return row;
  }
}

const WHOLE = '';

/** Rows that are read together. */
export class PartitionedTable<Row extends object> implements AnyTable {
  private readonly partitions = new Map<string, Map<string, Row>>();
  /** Rises whenever the rows in memory change, so that what is derived from them can be cached. */
  revision = 0;
  bytes = 0;

  constructor(
    private readonly journal: Journal,
    readonly name: string,
    readonly keyColumn: TextColumn<Row>,
    readonly partitionColumn: TextColumn<Row> | undefined,
  ) {}

  /** A partition's rows by key; with no argument, the whole of a table that has one partition. */
  of(partition = WHOLE): ReadonlyMap<string, Row> {
    return this.open(partition);
  }

  /** For a row of a table that has one partition, which another row refers to. */
  require(key: string): Row {
    return required(this, key, this.of().get(key));
  }

  has(partition: string): boolean {
    return this.partitions.has(partition);
  }

  put(row: Row): void {
    this.change(this.partitionOf(row), row[this.keyColumn] as string, row);
  }

  delete(row: Row): void {
    this.change(this.partitionOf(row), row[this.keyColumn] as string, undefined);
  }

  fill(partitions: Iterable<string>, rows: readonly Row[]): void {
    for (const partition of partitions) {
      this.partitions.set(partition, new Map());
      this.bytes += 2 * ENTRY_BYTES + partition.length;
    }
    for (const row of rows) this.write(this.open(this.partitionOf(row)), row[this.keyColumn] as string, row);
  }

  restore({ partition, key, before }: Change): void {
    this.write(this.open(partition), key, before as Row | undefined);
  }

  forget(): void {
    this.partitions.clear();
    this.revision++;
    this.bytes = 0;
  }

  *rows(): Iterable<Row> {
    for (const partition of this.partitions.values()) yield* partition.values();
  }

  private partitionOf(row: Row): string {
    return this.partitionColumn ? (row[this.partitionColumn] as string) : WHOLE;
  }

  private open(partition: string): Map<string, Row> {
    let rows = this.partitions.get(partition);
    if (rows) return rows;
    if (!this.journal.complete) throw new NotLoaded(this, partition);
    this.partitions.set(partition, (rows = new Map<string, Row>()));
    return rows;
  }

  private change(partition: string, key: string, after: Row | undefined): void {
    const rows = this.open(partition);
    this.journal.changes.push({ table: this, partition, key, before: rows.get(key), after });
    this.write(rows, key, after);
  }

  private write(rows: Map<string, Row>, key: string, row: Row | undefined): void {
    const count = rows.size;
    if (row) rows.set(key, row);
    else rows.delete(key);
    if (rows.size > count) this.bytes += ENTRY_BYTES + bytesOf(row);
    this.revision++;
  }
}
