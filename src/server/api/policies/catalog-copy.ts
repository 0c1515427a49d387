import { fromCatalog } from '../../../domain/catalog/targets.js';
import type { IntentSpec } from '../../../domain/simulation/format.js';

/** As much of the catalog as a policy can see. It goes to a worker as JSON, since text is copied far faster than objects. */
export interface CatalogCopy {
  issuers: string[];
  intents: IntentSpec[];
}

export const catalogAsJson = fromCatalog((intents, { issuers }): string => {
  const specs = intents.map(({ intent_uid, intent_name, action, part_of, endpoint }) => ({
    intent_uid,
    intent_name,
    action,
    part_of,
    endpoint: endpoint?.url,
  }));
  return JSON.stringify({ issuers, intents: specs } satisfies CatalogCopy);
});
