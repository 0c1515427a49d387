/** Parts of the schemas that describe answers and per-call requests. */
import { Type, type Static, type TSchema, type TString, type TUnsafe } from '@sinclair/typebox';

export const Time = Type.String({ format: 'date-time' });

export const TimeOf = (description: string): TString => Type.String({ format: 'date-time', description });

export const Decimal = Type.String({ description: 'An exact decimal.', examples: ['0.01'] });

export const MoneySchema = Type.Object({ amount: Decimal, currency: Type.String({ examples: ['USD'] }) });

export const AnyObject = Type.Unsafe<Record<string, unknown>>({ type: 'object', additionalProperties: true });

/** Uses `type: [..., 'null']`, since with `anyOf` the compiled serialiser would validate each value. */
export const Nullable = <Schema extends TSchema>(schema: Schema): TUnsafe<Static<Schema> | null> =>
  Type.Unsafe({ ...schema, type: [schema.type, 'null'] });

export const OneOf = <const Name extends string>(names: readonly Name[]): TUnsafe<Name> =>
  Type.Unsafe<Name>({ type: 'string', enum: names });

/** An answer in the shape of a request's class. */
export const Like = (shape: { name: string }): TSchema => Type.Unsafe({ $ref: `#/components/schemas/${shape.name}` });
