const LARGEST_PAGE = 1000;

export interface ListPage<Item> {
  items: Item[];
  /** The cursor of the next page; null on the last. */
  next: string | null;
}

export interface PageRequest {
  limit: number;
  after?: string;
}

/** Fetches a list a page at a time: all of it, or `limit` items. Only the last page may be short. */
export async function* pagesOf<Page extends { next: string | null }>(
  fetchPage: (request: PageRequest) => Promise<Page>,
  { limit = Infinity, after }: Partial<PageRequest> = {},
): AsyncGenerator<Page> {
  for (let left = limit; left > 0; left -= LARGEST_PAGE) {
    const page = await fetchPage({ limit: Math.min(left, LARGEST_PAGE), after });
    yield page;
    if (page.next === null) return;
    after = page.next;
  }
}

/** The pages join into one CSV file: the server repeats the heading on each, and only the first keeps it. */
export function csvPagesOf(
  fetchPage: (request: PageRequest) => Promise<Response>,
  range: Partial<PageRequest> = {},
): AsyncGenerator<{ text: string; next: string | null }> {
  let pages = 0;
  return pagesOf(async (request) => {
    const response = await fetchPage(request);
    const text = await response.text();
    return { text: pages++ ? text.slice(text.indexOf('\n') + 1) : text, next: response.headers.get('x-next') };
  }, range);
}
