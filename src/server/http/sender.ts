import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import ipaddr from 'ipaddr.js';
import { type Sender, senderNamed } from '../../platform/fairness/sender.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set before the body is read, by whichever hook knows the credential. Read it through `senderOf`. */
    sender: Sender | undefined;
  }
}

export function identifySender(request: FastifyRequest, kind: Sender['kind'], name: string): Sender {
  const { socket } = request;
  return (request.sender = { ...senderNamed(kind, name), isGone: () => socket.destroyed });
}

export function senderOf(request: FastifyRequest): Sender {
  if (request.sender) return request.sender;
  const caller = request.caller as FastifyRequest['caller'] | undefined;
  return caller ? identifySender(request, 'key', caller.id) : identifySender(request, 'anonymous', networkOf(request));
}

/** A handler's parameter that is the request's sender. */
export const From = createParamDecorator((_, context) => senderOf(context.switchToHttp().getRequest<FastifyRequest>()));

/** The caller's address. One IPv6 subscriber has a whole /64, so that counts as one. */
export function networkOf(request: FastifyRequest): string {
  // A connection that has closed has no address.
  const ip = (request.ip as string | undefined) ?? '';
  if (!ip.includes(':') || !ipaddr.isValid(ip)) return ip;
  const address = ipaddr.process(ip);
  return address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(':') : address.toString();
}
