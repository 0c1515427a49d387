import type { FastifyBodyParser, FastifyInstance, FastifyRequest, FastifySchemaValidationError } from 'fastify';
import { digestOf } from '../../lib/digest.js';
import { childPointer } from '../../lib/json/pointer.js';
import { type Fault, Refusal } from '../../lib/refusal.js';
import { takeTurn } from '../../platform/fairness/turns.js';

export const BODY_LIMIT = 256 * 1024;
/** A larger body is parsed in a turn of its own, so that a burst of them cannot hold up live calls. */
export const SMALL_BODY = 16 * 1024;
const MAX_NESTING = 32;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads every body as JSON whatever its media type says, since `curl -d` labels JSON as a form. */
export function readBodiesAsJson(fastify: FastifyInstance): void {
  fastify.decorateRequest('bodyDigest');
  fastify.removeAllContentTypeParsers();
  const read: FastifyBodyParser<Buffer> = (request, bytes, done) => {
    const finish = (): void => {
      let body: unknown;
      try {
        body = bodyIn(bytes, request);
      } catch (error) {
        done(error as Error);
        return;
      }
      done(null, body);
    };
    if (bytes.length <= SMALL_BODY) finish();
    else void takeTurn().then(finish);
  };
  // Fastify remembers its choice of parser only for a type that is named.
  for (const type of ['application/json', '*']) fastify.addContentTypeParser(type, { parseAs: 'buffer' }, read);
}

function bodyIn(bytes: Buffer, request: FastifyRequest): unknown {
  const { digestsBody, textBody, mostValues } = request.routeOptions.config.rules ?? {};
  if (digestsBody) request.bodyDigest = digestOf(bytes);
  const text = decode(bytes);
  if (textBody) return text;
  if (mostValues && bytes.length > SMALL_BODY) refuseManyValues(text, mostValues);
  return parse(text);
}

export const bodyTooLarge = (limit: number): Refusal =>
  new Refusal('too_large', `The body is larger than this route's limit of ${limit} bytes.`);

/** Parsing costs by the value, not the byte: `[{},{}]` takes twenty times its size. Each value but the first follows one of these. */
function refuseManyValues(text: string, most: number): void {
  let count = 0;
  for (const mark of ',[{') {
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) {
      if (++count > most)
        throw new Refusal('too_large', `The body has more than this route's limit of ${most} values.`);
    }
  }
}

function decode(bytes: Buffer): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new Refusal('malformed', 'The body is not UTF-8. Save or send it in that encoding.');
  }
}

function parse(text: string): unknown {
  if (!text) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // V8's message can quote the body, which may hold a secret; the position is enough.
    const place = / at position \d+/.exec((error as Error).message)?.[0] ?? '';
    throw new Refusal('malformed', `The body is not valid JSON${place}.`);
  }
  refuseUnstorable(value);
  return value;
}

/** Refuses what PostgreSQL or a later `JSON.stringify` would reject or change, before it can reach a shared commit. */
export function refuseUnstorable(value: unknown): void {
  const fault = unstorableIn(value, 0);
  if (fault) throw Refusal.at(fault.pointer, `${nameOf(fault.pointer)} ${fault.message}.`);
}

function unstorableIn(value: unknown, depth: number): Fault | undefined {
  if (typeof value === 'string') {
    return isStorable(value) ? undefined : { pointer: '', message: 'holds a NUL or half of a surrogate pair' };
  }
  if (typeof value === 'number') {
    const exact = Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    return exact ? undefined : { pointer: '', message: 'is too large to be exact; write it as a string' };
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= MAX_NESTING) return { pointer: '', message: `is nested more than ${MAX_NESTING} deep` };
  for (const name of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    if (typeof name === 'string' && (name === '__proto__' || !isStorable(name)))
      return { pointer: '', message: 'has a member whose name is not allowed' };
    const fault = unstorableIn((value as Record<string, unknown>)[name], depth + 1);
    if (fault) return { pointer: childPointer('', name) + fault.pointer, message: fault.message };
  }
  return undefined;
}

const isStorable = (text: string): boolean => text.isWellFormed() && !text.includes('\0');

/** A member as a message names it. */
export const nameOf = (pointer: string): string => (pointer ? `\`${pointer.slice(1, 200)}\`` : 'The body');

/** Words a compiled schema's complaint. */
export function schemaRefusal([error]: FastifySchemaValidationError[]): Refusal {
  const { instancePath = '', params = {}, message = 'is not valid' } = error ?? {};
  const { missingProperty, additionalProperty, allowedValues } = params;
  if (typeof missingProperty === 'string') {
    const pointer = childPointer(instancePath, missingProperty);
    return Refusal.at(pointer, `${nameOf(pointer)} is required.`, 'missing_member');
  }
  if (typeof additionalProperty === 'string') {
    const pointer = childPointer(instancePath, additionalProperty);
    return Refusal.at(pointer, `${nameOf(pointer)} is not a member of this request. See /docs.`);
  }
  const rule = Array.isArray(allowedValues) ? `must be one of ${allowedValues.join(', ')}` : message;
  return Refusal.at(instancePath, `${nameOf(instancePath)} ${rule}.`);
}
