import { type TObject, type TSchema, Type } from '@sinclair/typebox';
import {
  And,
  type FindManyOptions,
  type FindOperator,
  type FindOptionsWhere,
  In,
  LessThan,
  MoreThan,
  type ObjectLiteral,
  type Repository,
} from 'typeorm';
import { Choice, fromQuery, Text, Whole } from './fields.js';
import { Nullable } from './schemas.js';

const DEFAULT_LIMIT = 100;
/** A page ends early once it has this much, since one row can be megabytes. */
const PAGE_BYTES = 2 * 2 ** 20;

class Limited {
  @Whole(1, 1000, {
    ...fromQuery,
    description: `The most items; ${DEFAULT_LIMIT} by default. A page of large items has fewer.`,
  })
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

/** A row's place in its list, and its size. */
export interface Sized<Cursor> {
  cursor: Cursor;
  bytes: number;
}

/** For rows that can be large: `measure` finds them as `pageOf` would, and `load` reads those that fit, in order. */
export async function sizedPageOf<Cursor extends string | number, Row>(
  { limit = DEFAULT_LIMIT }: Limited,
  measure: (take: number) => Promise<Sized<Cursor>[]>,
  load: (cursors: Cursor[]) => Promise<Row[]>,
): Promise<Page<Row>> {
  const found = await measure(limit + 1);
  const cursors: Cursor[] = [];
  let total = 0;
  for (const { cursor, bytes } of found) {
    if (cursors.length === limit || total >= PAGE_BYTES) break;
    cursors.push(cursor);
    total += bytes;
  }
  return {
    items: cursors.length ? await load(cursors) : [],
    next: found.length > cursors.length ? String(cursors.at(-1)) : null,
  };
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
  const [direction, Past] =
    'order' in query && query.order === 'desc' ? (['DESC', LessThan] as const) : (['ASC', MoreThan] as const);
  const after = query.after === undefined ? [] : [Past(query.after)];
  const bounds = [...after, filter[column] ?? []].flat() as FindOperator<unknown>[];
  const where = given({ ...filter, [column]: bounds.length ? And(...bounds) : undefined }) as FindOptionsWhere<Row>;
  return sizedPageOf(
    query,
    (take) =>
      rows
        .createQueryBuilder('r')
        .select(`r.${column}`, 'cursor')
        .addSelect('octet_length("r"::text)', 'bytes')
        .where(where)
        .orderBy(`r.${column}`, direction)
        .limit(take)
        .getRawMany<Sized<string | number>>(),
    (cursors) =>
      rows.find({ where: { ...where, [column]: In(cursors) }, order: { [column]: direction } } as FindManyOptions<Row>),
  );
}
