import { Type } from '@sinclair/typebox';
import { REFUSALS } from '../../core/refusal.js';
import type { ErrorShape } from '../../platform/http/error-shapes.js';
import { Route, type RouteOptions } from '../../platform/http/route.js';
import { AnyObject } from '../../platform/http/schemas.js';

const UIM_ERRORS: ErrorShape = {
  type: 'application/json',
  schema: Type.Object({
    error: Type.Object({
      code: Type.String({ examples: ['UIM-AUT-004'] }),
      message: Type.String(),
      details: Type.Optional(AnyObject),
    }),
  }),
  write: ({ code, message, details }) => ({
    error: { code: REFUSALS[code].uim, message, details: Object.keys(details).length ? details : undefined },
  }),
};

export const UimRoute = (options: RouteOptions): MethodDecorator => Route({ ...options, errors: UIM_ERRORS });
