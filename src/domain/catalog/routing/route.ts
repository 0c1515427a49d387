/** One intent's endpoint, as a pattern for calls. */
import type { Intent } from '../../kernel/rows.js';
import { fold, segmentsOf, type Path } from './path.js';

/** The fixed texts around a segment's placeholders: `a` is ['a'], `{id}` is ['', ''] and `{id}.csv` is ['', '.csv']. */
export type Template = readonly string[];

export interface IntentRoute {
  intent_uid: string;
  method: string;
  url: string;
  origin: string;
  hostname: string;
  segments: Template[];
  folded: Template[];
  trailingSlash: boolean;
  /** The query parameters to which the endpoint gives a fixed value. */
  fixedQuery: [string, string][];
}

const PLACEHOLDER = /\{[^{}]+\}/g;
/** What a placeholder is reduced to, and how `URL` writes that in a path. */
const [BLANK, BLANK_IN_PATH] = ['{}', '%7B%7D'];

export function routeOf({ intent_uid, endpoint }: Intent): IntentRoute | undefined {
  const parsed = endpoint && URL.parse(endpoint.url.replace(PLACEHOLDER, BLANK));
  if (!parsed) return undefined;
  const segments = segmentsOf(parsed.pathname).map((segment) => segment.split(BLANK_IN_PATH));
  return {
    intent_uid,
    method: endpoint.method,
    url: endpoint.url,
    origin: parsed.origin,
    hostname: hostnameOf(parsed.host),
    segments,
    folded: segments.map((template) => template.map(fold)),
    trailingSlash: parsed.pathname.endsWith('/'),
    fixedQuery: [...parsed.searchParams].filter(([name, value]) => !`${name}=${value}`.includes(BLANK)),
  };
}

/**
 * The port is left out: a caller can write any port in `Host`, and a gateway often listens on another than the public
 * one.
 */
export const hostnameOf = (host: string): string => host.replace(/\.?(?::\d*)?$/, '').toLowerCase();

/** Whether a lenient backend could take the path for this route. They have equally many segments. */
export const matchesLoosely = (route: IntentRoute, path: Path): boolean => fitsAll(route.folded, path.folded);

/** Whether the call is spelt as the endpoint is, so that every backend takes it for this route. */
export function matchesExactly(route: IntentRoute, path: Path): boolean {
  if (route.trailingSlash !== path.trailingSlash || !fitsAll(route.segments, path.segments)) return false;
  if (!route.fixedQuery.length) return true;
  const [fixed, given] = [new URLSearchParams(route.fixedQuery), new URLSearchParams(`?${path.query}`)];
  const valuesIn = (query: URLSearchParams, name: string): string => JSON.stringify(query.getAll(name));
  return route.fixedQuery.every(([name]) => valuesIn(fixed, name) === valuesIn(given, name));
}

/**
 * Of two routes that a path fits, as in OpenAPI: `/pets/mine` goes before `/pets/{id}`, and `/{kind}/mine` does not.
 */
export function isMoreSpecific(route: IntentRoute, other: IntentRoute): boolean {
  let narrower = false;
  for (const [place, template] of route.folded.entries()) {
    const rival = other.folded[place] ?? [];
    if (rankOf(template) > rankOf(rival)) narrower = true;
    else if (template.join(BLANK) !== rival.join(BLANK)) return false;
  }
  return narrower;
}

/** Fixed text ranks highest, then a placeholder beside fixed text, then a placeholder alone. */
function rankOf(template: Template): number {
  if (template.length === 1) return 2;
  return template.some(Boolean) ? 1 : 0;
}

const fitsAll = (templates: Template[], segments: string[]): boolean =>
  templates.every((template, place) => fits(template, segments[place] ?? ''));

/** A placeholder stands for one character or more. No expression is built, as one could backtrack on a long segment. */
function fits(template: Template, segment: string): boolean {
  const [first = ''] = template;
  if (template.length === 1) return segment === first;
  if (!segment.startsWith(first)) return false;
  let end = first.length;
  for (const inner of template.slice(1, -1)) {
    const start = segment.indexOf(inner, end + 1);
    if (start < 0) return false;
    end = start + inner.length;
  }
  const last = template.at(-1) ?? '';
  return segment.length - last.length > end && segment.endsWith(last);
}
