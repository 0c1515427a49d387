import { TLSSocket } from 'node:tls';
import type { FastifyRequest } from 'fastify';
import type { Arrival } from '../../domain/tokens/trust.js';
import { KeyError, readPublicKey } from '../../lib/jws/keys.js';
import { TRACEPARENT } from '../../lib/trace-context.js';

const clientKeys = new WeakMap<TLSSocket, string | undefined>();

/** Reads only our own TLS handshake. A header that names a certificate could be written by anyone. */
export function arrivalOf({ raw: { socket } }: FastifyRequest): Arrival {
  if (!(socket instanceof TLSSocket)) return {};
  if (!clientKeys.has(socket)) clientKeys.set(socket, clientKeyOf(socket));
  return { clientKey: clientKeys.get(socket) };
}

function clientKeyOf(socket: TLSSocket): string | undefined {
  const pem = socket.getPeerX509Certificate()?.toString();
  try {
    return pem && readPublicKey(pem).thumbprint;
  } catch (error) {
    // No agent can have registered a key of that kind.
    if (error instanceof KeyError) return undefined;
    throw error;
  }
}

/** W3C Trace Context has a receiver ignore a header that it cannot read. */
export const traceparentOf = ({ headers: { traceparent } }: FastifyRequest): string | undefined =>
  typeof traceparent === 'string' && TRACEPARENT.test(traceparent) ? traceparent : undefined;
