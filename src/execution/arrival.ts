import { TLSSocket } from 'node:tls';
import type { FastifyRequest } from 'fastify';
import type { Arrival } from '../core/authority/trust.js';
import { KeyError, readPublicKey } from '../core/signing/public-key.js';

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
