/** Lists are fetched and printed a page at a time, so a long one takes no more memory than a short one. */
import type { Page } from '../server/http/paging.js';
import { Api, withQuery, type Query } from './api.js';
import { asJson, printable, remark, table, write, type Columns, type Output } from './print.js';

const USUAL_LIMIT = 100;
const LARGEST_PAGE = 1000;

export interface ListOptions extends Output {
  limit?: number;
  all?: boolean;
  after?: string;
}

/** `showPage` gives the cursor of the next page. A page is short only when it is the last. */
async function walk(
  { limit = USUAL_LIMIT, all, after }: ListOptions,
  showPage: (page: Query, isFirst: boolean) => Promise<string | null>,
): Promise<string | null> {
  const wanted = all ? Infinity : limit;
  for (let shown = 0; ; shown += LARGEST_PAGE) {
    const next = await showPage({ limit: Math.min(wanted - shown, LARGEST_PAGE), after }, shown === 0);
    if (next === null || shown + LARGEST_PAGE >= wanted) return next;
    after = next;
  }
}

export async function showList<Item>(
  path: string,
  filters: Query,
  options: ListOptions,
  columns: Columns<Item>,
): Promise<void> {
  const api = Api.fromEnvironment();
  const widths: number[] = [];
  const last = await walk(options, async (page, isFirst) => {
    const { items, next } = await api.json<Page<Item>>('GET', withQuery(path, { ...filters, ...page }));
    if (options.json) await write((isFirst ? '{"items":[' : items.length ? ',' : '') + asJson(items).slice(1, -1));
    else if (items.length) await write(`${table(items, columns, widths).map(printable).join('\n')}\n`);
    else if (isFirst) remark(['None.']);
    return next;
  });
  if (options.json) await write(`],"next":${asJson(last)}}\n`);
  else remarkOnMore(last);
}

/** Whole unless a limit is given, since a spreadsheet would not show that rows are missing. */
export async function showCsv(path: string, filters: Query, options: ListOptions): Promise<void> {
  const api = Api.fromEnvironment();
  const last = await walk({ ...options, all: options.limit === undefined }, async (page, isFirst) => {
    const response = await api.send('GET', withQuery(path, { ...filters, ...page }), undefined, 'text/csv');
    const text = await response.text();
    await write(isFirst ? text : text.slice(text.indexOf('\n') + 1));
    return response.headers.get('x-next');
  });
  remarkOnMore(last);
}

function remarkOnMore(next: string | null): void {
  if (next === null) return;
  const cursor = /^[\w.:@-]+$/.test(next) ? next : `'${next.replaceAll("'", "'\\''")}'`;
  remark([`There are more. Add --all, or --after ${cursor}`]);
}
