import type { AnyTable, Change } from './table.js';

/** A counter or a balance that its own table refused. It stands in for the row there, for the server and for `check`. */
export interface RefusedTotal {
  id: string;
  row: object;
}

export const refusedIdOf = ({ table, partition, key }: Change): string => JSON.stringify([table.name, partition, key]);

/** Those that stand in for rows of one table: of these partitions, or else of all. */
export function refusedRowsOf(refused: RefusedTotal[], { name }: AnyTable, partitions?: ReadonlySet<string>): object[] {
  return refused.flatMap(({ id, row }) => {
    const [table, partition] = JSON.parse(id) as [string, string];
    return table === name && (partitions?.has(partition) ?? true) ? [row] : [];
  });
}
