import { createParamDecorator } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { Precondition } from '../../domain/kernel/precondition.js';
import { Refusal } from '../../lib/refusal.js';

/** The request's `If-Match` and `If-None-Match`, or undefined if it has neither. */
export const IfMatch = createParamDecorator((_, context) =>
  preconditionOf(context.switchToHttp().getRequest<FastifyRequest>()),
);

/** A comma between quotes belongs to its tag. */
const LIST_ITEM = /(?:"[^"]*"|[^\s,])+/g;
const ENTITY_TAG = /^(?:W\/)?"[^"]*"$/;

function preconditionOf({ headers }: FastifyRequest): Precondition | undefined {
  const [ifMatch, ifNoneMatch] = [headers['if-match'], headers['if-none-match']].map((header) =>
    header === undefined ? undefined : (header.match(LIST_ITEM) ?? []),
  );
  // A garbled If-Match matches nothing, which stops the change. A garbled If-None-Match would let it through.
  if (ifNoneMatch?.some((tag) => tag !== '*' && !ENTITY_TAG.test(tag))) {
    throw new Refusal('malformed', 'If-None-Match must be * or a list of tags, each in its quotes.');
  }
  return ifMatch || ifNoneMatch ? { ifMatch, ifNoneMatch } : undefined;
}
