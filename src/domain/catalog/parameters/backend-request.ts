/** The HTTP request that carries a call to its backend. */
import { Refusal } from '../../../lib/refusal.js';
import type { Intent } from '../../kernel/rows.js';
import { faultAt, type Arguments } from './check.js';

export interface BackendRequest {
  method: string;
  origin: string;
  /** With the query. */
  path: string;
  content?: { type: string; text: string };
}

export const METHODS = ['GET', 'POST', 'PUT', 'DELETE', 'PATCH'];
export const FORM = 'application/x-www-form-urlencoded';
export const ENDPOINT_DEFAULTS = { method: 'POST', content_type: 'application/json' };

/** A call by these methods has no body, and sends every parameter in its URL. */
export const isBodiless = (method: string): boolean => method === 'GET' || method === 'DELETE';
export const isJson = (mediaType: string): boolean => /[/+]json$/i.test(mediaType);

const PLACEHOLDER = /\{([^{}]+)\}/g;
/** Common servers refuse a request line past 8 KB. */
const LONGEST_PATH = 8000;
/** A form repeats an array's name for each item, so it can be a hundred times as long as the call. */
const LONGEST_FORM = 2 ** 20;

/** A parameter may fill the path or the query, and never says where a call goes. */
export const hasPlaceholderInHost = (url: string): boolean => /[{}]/.test(new URL(url).host);

export function backendRequestFor(intent: Intent, values: Arguments): BackendRequest {
  const { method, content_type: type } = intent.endpoint ?? ENDPOINT_DEFAULTS;
  const template = intent.upstream ?? intent.endpoint?.url;
  if (template === undefined) throw unsupported(intent, 'it has no endpoint');

  const rest = new Map(Object.entries(values));
  const url = new URL(
    template.replace(PLACEHOLDER, (_, name: string, position: number) => {
      if (!intent.input_parameters.some((parameter) => parameter.name === name))
        throw unsupported(intent, 'its URL names a parameter that it does not declare');
      rest.delete(name);
      const value = Object.hasOwn(values, name) ? values[name] : undefined;
      return escaped(name, value, template.lastIndexOf('?', position) < 0);
    }),
  );

  const inQuery = isBodiless(method);
  const query = [url.search.slice(1), inQuery ? asForm(rest) : ''].filter(Boolean).join('&');
  const request = { method, origin: url.origin, path: query ? `${url.pathname}?${query}` : url.pathname };
  if (request.path.length > LONGEST_PATH)
    throw Refusal.at('/parameters', `The parameters make a URL longer than ${LONGEST_PATH} characters.`);
  if (inQuery) return request;
  if (type.toLowerCase() === FORM) return { ...request, content: { type, text: asForm(rest) } };
  if (!isJson(type)) throw unsupported(intent, 'its content type is neither JSON nor a form');
  return { ...request, content: { type, text: JSON.stringify(Object.fromEntries(rest)) } };
}

function escaped(name: string, value: unknown, inPath: boolean): string {
  if (value === undefined) throw Refusal.listing('missing_member', [faultAt(name, 'is required')]);
  const text = asText(value);
  // Some servers decode a path before they resolve it, so escaping alone would not keep a value in its place.
  if (inPath && text.split(/[/\\]/).some((step) => /^(?:\.|%2e){0,2}(?:;|$)/i.test(step))) {
    throw Refusal.listing('invalid_request', [
      faultAt(name, 'goes into a path, so no step of it may be empty, . or ..'),
    ]);
  }
  return encodeURIComponent(text);
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** An array repeats its name. */
function asForm(values: ReadonlyMap<string, unknown>): string {
  const form = new URLSearchParams();
  for (const [name, value] of values) for (const item of [value].flat()) form.append(name, asText(item));
  const text = form.toString();
  if (text.length <= LONGEST_FORM) return text;
  throw Refusal.at('/parameters', `The parameters make a form longer than ${LONGEST_FORM} characters.`);
}

const unsupported = ({ intent_uid }: Intent, cause: string): Refusal =>
  new Refusal('intent_unsupported', `"${intent_uid}" cannot be run through this service: ${cause}.`);
