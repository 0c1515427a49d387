import { Button, Center, Table, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';
import { Loaded, type Loadable } from './states';

export interface Column<Row> {
  name: string;
  cell: (row: Row) => ReactNode;
  /** `actions` has a heading only for screen readers. */
  kind?: 'number' | 'actions';
  width?: number | string;
  /** Left out at a tablet's width. */
  wideOnly?: true;
}

interface TableProps<Row> {
  name: string;
  /** False leaves a column out. */
  columns: (Column<Row> | false)[];
  keyOf: (row: Row, position: number) => string | number;
  empty: ReactNode;
}

export function DataTable<Row>({ name, rows, keyOf, empty, ...props }: TableProps<Row> & { rows: Row[] }) {
  if (!rows.length) return empty;
  const columns = props.columns.filter((column) => column !== false);
  return (
    <Table aria-label={name} verticalSpacing="xs">
      <Table.Thead>
        <Table.Tr>
          {columns.map(({ name, kind, width, wideOnly }) => (
            <Table.Th key={name} w={width} visibleFrom={wideOnly && 'lg'} ta={kind && 'right'}>
              {kind === 'actions' ? <VisuallyHidden>{name}</VisuallyHidden> : name}
            </Table.Th>
          ))}
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {rows.map((row, position) => (
          <Table.Tr key={keyOf(row, position)}>
            {columns.map(({ name, kind, cell, wideOnly }) => (
              <Table.Td key={name} ta={kind && 'right'} className={kind && 'nowrap'} visibleFrom={wideOnly && 'lg'}>
                {cell(row)}
              </Table.Td>
            ))}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

interface Growing {
  hasNextPage?: boolean;
  isFetchingNextPage?: boolean;
  fetchNextPage?: () => unknown;
}

export function QueryTable<Row>({ query, ...table }: TableProps<Row> & { query: Loadable<Row[]> & Growing }) {
  return (
    <>
      <Loaded query={query}>{(rows) => <DataTable {...table} rows={rows} />}</Loaded>
      {query.hasNextPage && (
        <Center>
          <Button
            variant="default"
            size="xs"
            loading={query.isFetchingNextPage}
            onClick={() => void query.fetchNextPage?.()}
          >
            Show more
          </Button>
        </Center>
      )}
    </>
  );
}
