/** The intents of a UIM agents.json. */
import { isPlainObject } from '../../../lib/json/values.js';
import {
  limitCount,
  listOf,
  trimmedText,
  type Conversion,
  type Draft,
  type ImportOptions,
  type Members,
} from './draft.js';

export function fromAgentsFile(document: Members, options: ImportOptions): Conversion {
  const intents = listOf(document.intents);
  limitCount(intents.length);
  const drafts = intents.map((intent, place) => draftOf(isPlainObject(intent) ? intent : {}, place, document, options));
  const warnings = document['service-info'] ? ['Only the intents are imported, and not `service-info`.'] : [];
  return { format: 'agents.json', drafts, skipped: [], warnings };
}

function draftOf(intent: Members, place: number, document: Members, { namespace, server }: ImportOptions): Draft {
  const { rate_limit, price, price_varies, endpoint, ...body } = intent;
  const warnings = Object.entries({ rate_limit, price })
    .filter(([, value]) => value !== undefined)
    .map(([name]) => `\`${name}\` is left out. State it in the policy, which is what agents sign.`);
  const uid = trimmedText(body.intent_uid);
  if (namespace && uid) body.intent_uid = namespace + uid.slice(uid.indexOf(':'));

  const members = isPlainObject(endpoint) ? endpoint : { url: endpoint };
  if (typeof members.url !== 'string') Object.assign(body, endpoint ? { endpoint } : {});
  else if (members.url === document['uim-api-execute'])
    warnings.push("The endpoint is left out. It is the service's `uim-api-execute`, and no backend.");
  else body.endpoint = { ...members, url: placed(members.url, server, document['service-info']) };
  return { source: `/intents/${place}`, body, warnings };
}

/** `server` replaces the origin. A path alone is otherwise under the service's own URL. */
function placed(url: string, server: string | undefined, service: unknown): string {
  // An agents.json holds URIs, so the braces of a template are escaped there.
  const template = url.replace(/%7B([\w.-]+)%7D/gi, '{$1}');
  if (server) return server.replace(/\/$/, '') + template.replace(/^(?:https?:\/\/[^/?]*)?\/?/, '/');
  const origin = URL.parse(trimmedText(isPlainObject(service) && service.service_url))?.origin ?? '';
  return template.startsWith('/') ? origin + template : template;
}
