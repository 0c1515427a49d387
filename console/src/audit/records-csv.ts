import { client } from '../api/client';
import type { RecordSearch } from '../api/types';
import { count } from '../ui/format';

const CSV_PAGE = 1000;
const CSV_PAGES = 100;

export async function csvOf(search: RecordSearch): Promise<Blob> {
  const pages: string[] = [];
  for (let after: number | undefined; pages.length < CSV_PAGES;) {
    const query: RecordSearch = { ...search, limit: CSV_PAGE, after };
    const { data = '', response } = await client.GET('/v1/records', {
      params: { query },
      headers: { accept: 'text/csv' },
      parseAs: 'text',
    });
    // Each page repeats the heading.
    pages.push(pages.length ? data.slice(data.indexOf('\n') + 1) : data);
    const next = response.headers.get('x-next');
    if (next === null) return new Blob(pages);
    after = Number(next);
  }
  throw new Error(`More than ${count(CSV_PAGE * CSV_PAGES)} records match. Narrow the filters, or export the ledger.`);
}
