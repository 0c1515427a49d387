import { Type, type TObject, type TSchema } from '@sinclair/typebox';
import {
  LessThan,
  MoreThan,
  type FindManyOptions,
  type FindOperator,
  type ObjectLiteral,
  type Repository,
} from 'typeorm';
import { Choice, fromQuery, Text, Whole } from './fields.js';
import { Nullable } from './schemas.js';

const DEFAULT_LIMIT = 100;

class Limited {
  @Whole(1, 1000, { ...fromQuery, description: `How many items; ${DEFAULT_LIMIT} by default.` })
  limit?: number;
}

/** For lists in the order of a name. */
export class PageQuery extends Limited {
  @Text(512, { optional: true, description: 'The `next` of the page before.' })
  after?: string;
}

/** For lists in the order of the ledger. */
export class IndexPageQuery extends Limited {
  @Whole(0, Number.MAX_SAFE_INTEGER, { ...fromQuery, description: 'The `next` of the page before.' })
  after?: number;
}

export class OrderedPageQuery extends IndexPageQuery {
  @Choice(['asc', 'desc'], { optional: true, description: 'Oldest first by default.' }) order?: 'asc' | 'desc';
}

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export const PageOf = (item: TSchema): TObject =>
  Type.Object({ items: Type.Array(item), next: Nullable(Type.String({ description: 'Pass as `after` for more.' })) });

/** `find` is asked for one row more than the page holds, which shows whether there is a next one. */
export async function pageOf<Row>(
  { limit = DEFAULT_LIMIT }: Limited,
  find: (take: number) => Promise<Row[]>,
  cursorOf: (row: Row) => string | number,
): Promise<Page<Row>> {
  const rows = await find(limit + 1);
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), next: last === undefined ? null : String(cursorOf(last)) };
}

export const mapPage = <Row, Item>({ items, next }: Page<Row>, view: (row: Row) => Item): Page<Item> => ({
  items: items.map((row) => view(row)),
  next,
});

/** A TypeORM filter of the members that were given. */
export const given = <Filter extends object>(filter: Filter): Filter =>
  Object.fromEntries(Object.entries(filter).filter(([, value]) => value !== undefined)) as Filter;

/** A page of a table, in the order of one unique column. */
export function pageBy<Row extends ObjectLiteral>(
  rows: Repository<Row>,
  column: keyof Row & string,
  query: PageQuery | IndexPageQuery | OrderedPageQuery,
  filter: { [Column in keyof Row]?: Row[Column] | FindOperator<Row[Column]> } = {},
): Promise<Page<Row>> {
  const [direction, Past] = 'order' in query && query.order === 'desc' ? ['DESC', LessThan] : ['ASC', MoreThan];
  const where = given({ ...filter, [column]: query.after === undefined ? undefined : Past(query.after) });
  const find = (take: number): Promise<Row[]> =>
    rows.find({ where, order: { [column]: direction }, take } as FindManyOptions<Row>);
  return pageOf(query, find, (row) => row[column] as string | number);
}
