/** Stores imported intents, beside and over those that are there. */
import { isSameJson } from '../../../lib/json/values.js';
import { ENDPOINT_DEFAULTS } from '../parameters/backend-request.js';
import type { Intent } from '../../kernel/rows.js';
import type { Transaction } from '../../kernel/state.js';
import type { Conversion, Skipped } from './draft.js';

export interface Candidate {
  source: string;
  /** What the document does not say of an endpoint is missing here. */
  intent: Omit<Intent, 'endpoint'> & { endpoint?: Partial<Endpoint> & { url: string } };
  warnings: string[];
}

type Endpoint = NonNullable<Intent['endpoint']>;

export interface Imported {
  intent_uid: string;
  source: string;
  endpoint?: Endpoint;
  warnings: string[];
}

export interface Saved {
  created: Imported[];
  changed: Imported[];
  unchanged: Imported[];
  skipped: Skipped[];
}

export function saveImported(
  tx: Transaction,
  format: Conversion['format'],
  candidates: readonly Candidate[],
  by: string,
): Saved {
  const saved: Saved = { created: [], changed: [], unchanged: [], skipped: [] };
  const stored = tx.state.intents.of();
  // The intents of an agents.json may well share one endpoint.
  const holders = format === 'openapi' ? routesHeld(tx, candidates) : new Map<string, string>();

  for (const { source, intent: given, warnings } of candidates) {
    const { intent_uid } = given;
    const before = stored.get(intent_uid)?.definition;
    const intent = merged(given, before);
    const holder = before ? undefined : holders.get(routeOf(intent));
    if (holder) {
      const reason = `The intent "${holder}" has this route, and a gateway could not tell the two apart. Remove it first.`;
      saved.skipped.push({ source, reason });
      continue;
    }
    const outcome = !before ? 'created' : isSameJson(before, intent) ? 'unchanged' : 'changed';
    if (outcome !== 'unchanged') tx.append({ kind: 'intent', by, intent_uid, intent });
    const isDiverted = intent.upstream && before && routeOf(before) !== routeOf(intent);
    const more = isDiverted ? ['Its endpoint changed, but calls still go to its `upstream`.'] : [];
    saved[outcome].push({ intent_uid, source, endpoint: intent.endpoint, warnings: [...warnings, ...more] });
  }
  return saved;
}

/** What the owner set, and the document does not say, stays. */
function merged({ endpoint: given, ...intent }: Candidate['intent'], before: Intent | undefined): Intent {
  const { action, part_of, tool, upstream, category, endpoint: earlier } = before ?? {};
  const endpoint = given ? { ...ENDPOINT_DEFAULTS, ...earlier, ...given } : earlier;
  const ownerSettings = Object.entries({ action, part_of, tool, upstream, category, endpoint }).filter(
    ([, value]) => value,
  );
  return { ...Object.fromEntries(ownerSettings), ...intent };
}

const routeOf = ({ endpoint }: Intent): string =>
  endpoint ? `${endpoint.method} ${endpoint.url.replace(/\?.*|(?<=\{)[^{}]*(?=\})/g, '')}` : '';

/** The routes of the intents that the import leaves alone, and their UIDs. */
function routesHeld({ state }: Transaction, candidates: readonly Candidate[]): Map<string, string> {
  const imported = new Set(candidates.map(({ intent }) => intent.intent_uid));
  const others = [...state.intents.of().values()].filter(({ uid }) => !imported.has(uid));
  return new Map(others.map(({ uid, definition }) => [routeOf(definition), uid]));
}
