import { Column } from 'typeorm';

/** Keys sort by their bytes, which is quick and the same on every server. */
const BYTEWISE = { type: 'text', collation: 'C' } as const;

export const KeyColumn = (): PropertyDecorator => Column({ ...BYTEWISE, primary: true });

export const IdColumn = (options: { nullable?: true } = {}): PropertyDecorator => Column({ ...BYTEWISE, ...options });

export const TextColumn = (options: { nullable?: true } = {}): PropertyDecorator => Column('text', options);

/** A count, a record's index, or a time in epoch milliseconds. */
export const NumberColumn = (options: { nullable?: true } = {}): PropertyDecorator => Column('bigint', options);

/** `json` keeps the text as given; `jsonb` would reorder it. */
export const JsonColumn = (options: { nullable?: true } = {}): PropertyDecorator => Column('json', options);
