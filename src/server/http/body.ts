import type { FastifyBodyParser, FastifyInstance, FastifyRequest } from 'fastify';
import { digestOf } from '../../lib/digest.js';
import { childPointer } from '../../lib/json/pointer.js';
import { Refusal } from '../../lib/refusal.js';
import { takeTurn } from '../../platform/fairness/turns.js';
import { violationsRefusal, type Violation } from './faults.js';

export const BODY_LIMIT = 256 * 1024;
/** A larger body waits for its own event-loop turn to be parsed, so that a burst cannot hold up live calls. */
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
  // `*` alone would do, but Fastify caches its parser lookup only for a media type that is listed by name.
  for (const type of ['application/json', '*']) fastify.addContentTypeParser(type, { parseAs: 'buffer' }, read);
}

function bodyIn(bytes: Buffer, request: FastifyRequest): unknown {
  const { digestsBody, textBody, mostValues, checksValues } = request.routeOptions.config.rules ?? {};
  if (digestsBody) request.bodyDigest = digestOf(bytes);
  const text = decode(bytes);
  if (textBody) return text;
  if (mostValues && bytes.length > SMALL_BODY) refuseManyValues(text, mostValues);
  const body = parse(text);
  if (!checksValues) refuseUnstorable(body);
  return body;
}

export const bodyTooLarge = (limit: number): Refusal =>
  new Refusal('too_large', `The body is larger than this route's limit of ${limit} bytes.`);

/**
 * Parsing takes memory for each value: `[{},{}]` takes twenty times the size of its text. Every value but the first
 * follows a comma or an opening bracket, so counting those bounds the values before anything is parsed.
 */
function refuseManyValues(text: string, most: number): void {
  let count = 0;
  for (const separator of ',[{') {
    for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, at + 1)) {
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
  try {
    return JSON.parse(text);
  } catch (error) {
    // V8's message can quote the body, which may hold a secret; the position is enough.
    const place = / at position \d+/.exec((error as Error).message)?.[0] ?? '';
    throw new Refusal('malformed', `The body is not valid JSON${place}.`);
  }
}

/** Refuses what PostgreSQL or a later `JSON.stringify` would reject or change, before it can reach a shared commit. */
export function refuseUnstorable(value: unknown): void {
  const refusal = unstorableRefusal(value);
  if (refusal) throw refusal;
}

export function unstorableRefusal(value: unknown): Refusal | undefined {
  const violation = unstorableIn(value, 0);
  return violation && violationsRefusal([violation]);
}

function unstorableIn(value: unknown, depth: number): Violation | undefined {
  if (typeof value === 'string') {
    return isStorable(value) ? undefined : { pointer: '', rule: 'holds a NUL or half of a surrogate pair' };
  }
  if (typeof value === 'number') {
    const exact = Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    return exact ? undefined : { pointer: '', rule: 'is too large to be exact; write it as a string' };
  }
  if (typeof value !== 'object' || value === null) return undefined;
  if (depth >= MAX_NESTING) return { pointer: '', rule: `is nested more than ${MAX_NESTING} deep` };
  for (const name of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    if (typeof name === 'string' && (name === '__proto__' || !isStorable(name)))
      return { pointer: '', rule: 'has a member whose name is not allowed' };
    const violation = unstorableIn((value as Record<string, unknown>)[name], depth + 1);
    if (violation) return { pointer: childPointer('', name) + violation.pointer, rule: violation.rule };
  }
  return undefined;
}

const isStorable = (text: string): boolean => text.isWellFormed() && !text.includes('\0');
