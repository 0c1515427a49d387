import { fromCatalog } from '../core/authority/catalog.js';
import type { IntentSketch } from '../core/rehearsal/format.js';

/** As much of the catalog as a policy can see. It goes to a worker as JSON, since text is copied far faster than objects. */
export interface CatalogCopy {
  issuers: string[];
  intents: IntentSketch[];
}

export const catalogAsJson = fromCatalog((intents, { issuers }): string => {
  const sketches = intents.map(({ intent_uid, intent_name, action, part_of, endpoint }) => ({
    intent_uid,
    intent_name,
    action,
    part_of,
    endpoint: endpoint?.url,
  }));
  return JSON.stringify({ issuers, intents: sketches } satisfies CatalogCopy);
});
