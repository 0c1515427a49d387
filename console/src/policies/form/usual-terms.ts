/**
 * The usual terms of a permission, read from and written into its JSON. Whatever is spelt in another way is not shown
 * and never touched. What the result means, and whether it is valid, is for the server to say.
 */
import { isPlainObject } from '../../../../src/lib/json/values';
import type { JsonObject } from '../../ui/json';

export interface FormLimit {
  calls: number | string;
  /** Empty for a lifetime quota. */
  unit: string;
}

export interface FormPrice {
  amount: string;
  currency: string;
  /** Empty for a price on each call. */
  interval: string;
}

export const UNITS = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'];
export const INTERVALS: Record<string, string> = {
  '': 'Each call',
  P1D: 'Each day',
  P1M: 'Each month',
  P1Y: 'Each year',
};

const isText = (value: unknown): value is string => typeof value === 'string';
const isScalar = (value: unknown): value is string | number => isText(value) || typeof value === 'number';

export const oneOrMany = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());

/** An empty list is left out, which is how ODRL says "any". */
export function withList(node: JsonObject, key: string, items: unknown[]): JsonObject {
  return Object.fromEntries(
    Object.entries({ ...node, [key]: items }).filter(([name]) => name !== key || items.length > 0),
  );
}

/** Some items of one of a permission's lists, and how the form shows them. */
class Term<Value> {
  constructor(
    readonly key: 'constraint' | 'duty',
    readonly select: (items: JsonObject[]) => JsonObject[],
    private readonly show: (own: JsonObject[]) => Value,
    private readonly spell: (value: Value, own: JsonObject[]) => JsonObject[],
  ) {}

  ownIn(permission: JsonObject): JsonObject[] {
    return this.select(oneOrMany(permission[this.key]).filter(isPlainObject));
  }

  read(permission: JsonObject): Value {
    return this.show(this.ownIn(permission));
  }

  /** Each item keeps its place, so the difference from the last version stays small. */
  write(permission: JsonObject, value: Value): JsonObject {
    const own: unknown[] = this.ownIn(permission);
    const spelt = this.spell(value, own as JsonObject[]);
    const kept = oneOrMany(permission[this.key]).flatMap((item) =>
      own.includes(item) ? (spelt[own.indexOf(item)] ?? []) : [item],
    );
    return withList(permission, this.key, [...kept, ...spelt.slice(own.length)]);
  }
}

const hasOnly = (node: JsonObject, keys: string[]): boolean => Object.keys(node).every((key) => keys.includes(key));

const compares = (node: JsonObject, operand: string, operators: unknown[], ...more: string[]): boolean =>
  node.leftOperand === operand &&
  operators.includes(node.operator) &&
  hasOnly(node, ['leftOperand', 'operator', 'rightOperand', ...more]);

const firstOf = (test: (item: JsonObject) => boolean) => (items: JsonObject[]) => items.filter(test).slice(0, 1);

const isLimit = (item: JsonObject): boolean =>
  compares(item, 'count', ['lteq'], 'unit') &&
  isScalar(item.rightOperand) &&
  (item.unit === undefined || UNITS.includes(item.unit as string));

export const limits = new Term<FormLimit[]>(
  'constraint',
  (items) => items.filter(isLimit),
  (own) => own.map(({ rightOperand, unit = '' }) => ({ calls: rightOperand, unit }) as FormLimit),
  (value) =>
    value.map(({ calls, unit }) => ({
      leftOperand: 'count',
      operator: 'lteq',
      rightOperand: calls,
      ...(unit && { unit }),
    })),
);

export const purposes = new Term<string[]>(
  'constraint',
  firstOf((item) => compares(item, 'purpose', ['eq', 'isAnyOf']) && oneOrMany(item.rightOperand).every(isText)),
  ([own]) => oneOrMany(own?.rightOperand) as string[],
  (value) => (value.length ? [{ leftOperand: 'purpose', operator: 'isAnyOf', rightOperand: value }] : []),
);

const date = (operator: string) =>
  new Term<string>(
    'constraint',
    firstOf(
      (item) =>
        compares(item, 'dateTime', [operator]) &&
        isText(item.rightOperand) &&
        /^\d+-\d\d-\d\d$/.test(item.rightOperand),
    ),
    ([own]) => (own?.rightOperand ?? '') as string,
    (value) => (value ? [{ leftOperand: 'dateTime', operator, rightOperand: value }] : []),
  );

export const firstDay = date('gteq');
export const lastDay = date('lteq');

const isPrice = (item: JsonObject): boolean =>
  (item.action === 'pay' || item.action === 'compensate') &&
  hasOnly(item, ['uid', 'action', 'amount', 'unit', 'timeInterval']) &&
  isScalar(item.amount) &&
  isText(item.unit) &&
  Object.hasOwn(INTERVALS, (item.timeInterval ?? '') as string);

export const price = new Term<FormPrice | undefined>(
  'duty',
  firstOf(isPrice),
  ([own]) => own && ({ amount: String(own.amount), currency: own.unit, interval: own.timeInterval ?? '' } as FormPrice),
  (value, [own]) => {
    if (!value) return [];
    // The amount stays text, so no digit is lost, and a fee keeps the `uid` by which it is known to be paid.
    const { amount, currency, interval } = value;
    return [{ action: 'pay', ...own, amount, unit: currency, timeInterval: interval || undefined }];
  },
);

/** Who or what a permission names. Undefined where that is not a plain list of its own. */
export function namesIn(policy: JsonObject, permission: JsonObject, key: 'assignee' | 'target'): string[] | undefined {
  const names = oneOrMany(permission[key]);
  return key in policy || !names.every(isText) ? undefined : names;
}

/** How many constraints and duties the form does not show. */
export function unshownIn(permission: JsonObject): number {
  const shown = [limits, purposes, firstDay, lastDay, price].flatMap((term) => term.ownIn(permission));
  return oneOrMany(permission.constraint).length + oneOrMany(permission.duty).length - shown.length;
}
