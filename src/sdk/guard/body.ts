import { createHash } from 'node:crypto';
import { pipeline, Transform, type Readable } from 'node:stream';
import { digestOf } from '../../lib/digest.js';
import type { GuardedRequest } from './types.js';

const streamedDigests = new WeakMap<object, string>();

/** For `express.json({ verify: keepRawBody })`, so that request signatures can be checked. */
export function keepRawBody(request: object, _response: unknown, bytes: Uint8Array): void {
  (request as GuardedRequest).rawBody = bytes;
}

/** Passes a signed request's body on, and notes its digest at the end. */
export function digesting<Payload>(request: GuardedRequest, payload: Payload): Payload {
  if (request.headers['uim-signature'] === undefined) return payload;
  const hash = createHash('sha256');
  const tap = new Transform({
    transform(chunk: Buffer, _, done) {
      hash.update(chunk);
      done(null, chunk);
    },
    flush(done) {
      streamedDigests.set(request, `sha256:${hash.digest('hex')}`);
      done();
    },
  });
  // Fastify compares this with Content-Length, where an earlier hook has decompressed the body.
  Object.defineProperty(tap, 'receivedEncodedLength', {
    get: () => (payload as { receivedEncodedLength?: number }).receivedEncodedLength,
  });
  // A failure destroys `tap`, whose reader reports it.
  return pipeline(payload as Readable, tap, () => undefined) as Payload;
}

/** Undefined when there is a body, and its bytes are not at hand. A parsed body cannot be turned back into them. */
export function bodyDigestOf(request: GuardedRequest & { body?: unknown }): string | undefined {
  const { headers, rawBody, body } = request;
  if (headers['transfer-encoding'] === undefined && !Number(headers['content-length'])) return digestOf('');
  const bytes = rawBody ?? (body instanceof Uint8Array ? body : undefined);
  return bytes instanceof Uint8Array || typeof bytes === 'string' ? digestOf(bytes) : streamedDigests.get(request);
}
