/** Finds the intent that an HTTP call is for. */
import { Refusal } from '../../../lib/refusal.js';
import type { Intent } from '../../kernel/rows.js';
import { fromCatalog } from '../targets.js';
import { readPath } from './path.js';
import { RouteTree } from './route-tree.js';
import { hostnameOf, type IntentRoute, isMoreSpecific, matchesExactly, matchesLoosely, routeOf } from './route.js';

export interface HttpCall {
  method: string;
  host: string;
  /** The path and query, still escaped. */
  target: string;
}

export interface RouteMatch {
  intent_uid: string;
  /** What was called, at the endpoint's own origin and with no query. */
  url: string;
}

const LONGEST_HOST = 300;

export class RouteTable {
  private readonly trees = new Map<string, RouteTree>();

  constructor(intents: Iterable<Intent>) {
    for (const intent of intents) {
      const route = routeOf(intent);
      if (!route) continue;
      const key = `${route.method} ${route.hostname}`;
      this.trees.getOrInsertComputed(key, () => new RouteTree()).add(route);
    }
  }

  /**
   * The route is chosen as the most lenient backend would choose it, and must then fit to the letter. Otherwise
   * `/items/EXPORT` would be priced as `/items/{id}` and served as `/items/export`.
   */
  match({ method, host, target }: HttpCall): RouteMatch {
    const path = readPath(target);
    // A backend runs its GET handler for HEAD.
    const key = `${method === 'HEAD' ? 'GET' : method} ${hostnameOf(host.slice(0, LONGEST_HOST))}`;
    const routes = (this.trees.get(key)?.search(path.folded) ?? []).filter((route) => matchesLoosely(route, path));
    if (!routes.length) throw unmatched(`No intent has the endpoint ${`${key}${path.text}`.slice(0, 500)}.`);

    const best = routes.reduce((one, other) => (isMoreSpecific(other, one) ? other : one));
    const rival = routes.find((other) => other !== best && !isMoreSpecific(best, other));
    if (rival) throw unmatched(`The call fits the endpoints of more than one intent: ${uidsOf(best, rival)}.`);
    if (!matchesExactly(best, path)) {
      throw unmatched(
        `Spell the call as its endpoint is, ${best.url}: case, escapes, a final slash and any query count.`,
      );
    }
    return { intent_uid: best.intent_uid, url: best.origin + path.text };
  }
}

const unmatched = (message: string): Refusal => new Refusal('intent_not_found', message);

const uidsOf = (...routes: IntentRoute[]): string =>
  routes
    .map(({ intent_uid }) => `"${intent_uid}"`)
    .sort()
    .join(' and ');

export const routeTableOf = fromCatalog((intents) => new RouteTable(intents));
