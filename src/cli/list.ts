/** Lists are fetched and printed a page at a time, so a long one takes no more memory than a short one. */
import type { ParamsOption } from 'openapi-fetch';
import { csvPagesOf, pagesOf, type ListPage, type PageRequest } from '../sdk/api/paging.js';
import type { paths } from '../sdk/api/schema.js';
import type { ItemOf, PathWith, QueryOf } from '../sdk/api/types.js';
import { ACCEPT_CSV, Api } from './api.js';
import { asJson, printable, remark, table, write, type Columns, type Output } from './print.js';

const USUAL_LIMIT = 100;

export interface ListOptions extends Output {
  limit?: number;
  all?: boolean;
  after?: string;
}

/** The cursor is sent as it was typed, for the server to check, even to a route whose cursor is a number. */
const onPage = (query: object | undefined, page: PageRequest): object => ({ ...query, ...page });

export async function showList<Path extends PathWith<'get'>, Item = ItemOf<Path>>(
  path: Path,
  params: NonNullable<ParamsOption<paths[Path]['get']>['params']>,
  { limit = USUAL_LIMIT, all, after, json }: ListOptions,
  columns: Columns<NoInfer<Item>>,
): Promise<void> {
  const api = Api.fromEnvironment();
  // The signature has checked `params` against the path, which the compiler cannot follow from here.
  const get = api.json.bind(api) as (...given: unknown[]) => Promise<ListPage<Item>>;
  const fetchPage = (page: PageRequest): Promise<ListPage<Item>> =>
    get('get', path, { params: { ...params, query: onPage((params as { query?: object }).query, page) } });
  const widths: number[] = [];
  let isFirst = true;
  let cursor: string | null = null;
  for await (const { items, next } of pagesOf(fetchPage, { limit: all ? Infinity : limit, after })) {
    if (json) await write((isFirst ? '{"items":[' : items.length ? ',' : '') + asJson(items).slice(1, -1));
    else if (items.length) await write(`${table(items, columns, widths).map(printable).join('\n')}\n`);
    else if (isFirst) remark(['None.']);
    isFirst = false;
    cursor = next;
  }
  if (json) await write(`],"next":${asJson(cursor)}}\n`);
  else remarkOnMore(cursor);
}

/** Prints every match unless a limit is given, since a spreadsheet would not show that rows are missing. */
export async function showRecordsCsv(query: QueryOf<'/v1/records'>, options: ListOptions): Promise<void> {
  const api = Api.fromEnvironment();
  const fetchPage = (page: PageRequest): Promise<Response> =>
    api.send('get', '/v1/records', { params: { query: onPage(query, page) }, headers: ACCEPT_CSV });
  let cursor: string | null = null;
  for await (const { text, next } of csvPagesOf(fetchPage, options)) {
    await write(text);
    cursor = next;
  }
  remarkOnMore(cursor);
}

function remarkOnMore(next: string | null): void {
  if (next === null) return;
  const cursor = /^[\w.:@-]+$/.test(next) ? next : `'${next.replaceAll("'", "'\\''")}'`;
  remark([`There are more. Add --all, or --after ${cursor}`]);
}
