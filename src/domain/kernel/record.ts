/** What all records have in common. A record is stored and hashed as its JSON text, so its shape is a stored format. */
import {
  type TLiteral,
  type TNull,
  type TObject,
  type TOptional,
  type TProperties,
  type TSchema,
  type TString,
  type TUnion,
  type TUnsafe,
  Type,
} from '@sinclair/typebox';
import type { Digest } from '../../lib/merkle/tree.js';

/** Raised when a program that knows only the last format could misread a record. */
export const RECORD_FORMAT = 2;

/**
 * The id under which records name the key in `PAT_ADMIN_KEY`. That key is never stored, and is valid while it is set.
 */
export const CONFIGURED_KEY = 'PAT_ADMIN_KEY';

/** The entry of each kind, by its name. The file that declares a kind adds to this. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- Other files add its members.
export interface Entries {}

/** A record before the ledger has given it a place and a time. */
export type Entry = Entries[keyof Entries];

interface Stamp {
  index: number;
  time: string;
  /**
   * The start of the leaf hash of the record before. The tree proves that a log is intact; this shows where it is not.
   */
  prev?: string;
}

export type Recorded<Kind extends Entry = Entry> = Stamp & Kind;

export const linkTo = (leaf: Digest): string => btoa(leaf.slice(0, 6));

/** `by` is the id of the API key that asked for the entry. It is absent when an agent or the server itself did. */
export function entryShape<Kind extends string, Members extends TProperties>(
  kind: Kind,
  members: Members,
): TObject<{ kind: TLiteral<Kind>; by: TOptional<TString> } & Members> {
  return Type.Object({ kind: Type.Literal(kind), by: Type.Optional(Type.String()), ...members });
}

/** Members for `entryShape`. Those that `ObjectOf` and `ListOf` hold are checked by the code that reads them. */
export const Text = Type.String();
export const Index = Type.Integer({ minimum: 0 });
export const Amount = Type.String({ pattern: '^\\d+(\\.\\d+)?$' });
export const ObjectOf = <Value extends object>(): TUnsafe<Value> => Type.Unsafe({ type: 'object' });
export const ListOf = <Item>(): TUnsafe<Item[]> => Type.Unsafe({ type: 'array' });
export const TextOf = <Value extends string>(): TUnsafe<Value> => Type.Unsafe({ type: 'string' });
export const OrNull = <Shape extends TSchema>(shape: Shape): TUnion<[Shape, TNull]> => Type.Union([shape, Type.Null()]);
