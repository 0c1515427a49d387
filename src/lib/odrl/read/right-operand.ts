/** Reads a constraint's values, in the type that its left operand gives them. */
import Big from 'big.js';
import { quote } from '../../json/parse.js';
import type { Comparison, Value } from '../model.js';
import { readValue, readValueAs, valueType, type ValueType } from '../values.js';
import { ORDERINGS, RANGES } from '../vocabulary.js';
import type { Document } from './document.js';
import { hasAny, idOf, type Item } from './graph.js';
import { checkKeys, single } from './keys.js';
import { isBlank } from './diagnostics.js';
import { readId } from './terms.js';
import { isoDuration } from './units.js';

export type Typing = Pick<Comparison, 'leftOperand' | 'operator' | 'unit'> & { dataType?: string };

const EXPECTED: Partial<Record<ValueType, [what: string, hint: string]>> = {
  number: ['a number', 'Write digits with a decimal point and no separators, such as `1000` or `"0.01"`.'],
  time: ['a date or a time', 'Write `2030-12-31` or `2030-12-31T17:00:00Z`.'],
  duration: ['a duration', 'Write ISO 8601, such as `PT1H` or `P30D`, or give a number and a `unit`.'],
  timeOfDay: ['a time of day', 'Write `09:00`, and name any zone in `timeZone`.'],
  weekday: ['a day of the week', 'Write its English name, or 1 for Monday to 7 for Sunday.'],
  boolean: ['true or false', 'Write `true` or `false`.'],
};

/** The JSON value that an item stands for. An IRI stands for its text. */
function plainValue(document: Document, item: Item): unknown {
  const { node, literal, dataType, scope } = item;
  if (node) checkKeys(document, node, 'reference');
  if (node ?? (dataType === '@id' || dataType === '@vocab')) {
    const id = idOf(item);
    return id === undefined || isBlank(id) ? (literal ?? null) : readId(document, item, 'value');
  }
  if (typeof literal === 'string' && scope.hasPrefix(literal) && literal !== 'odrl:policyUsage') {
    const hint = 'To mean the IRI, write it in full or as `{"@id": ...}`.';
    document.diagnostics.warn(item, `${quote(literal)} is a string, so its prefix is not expanded.`, hint);
  }
  return literal;
}

function typed(raw: unknown, { leftOperand, operator, unit }: Typing, dataType?: string): Value | undefined {
  const type = valueType(leftOperand, dataType);
  const value = readValue(raw, leftOperand, dataType);
  if (type === 'any' && value?.type === 'text' && [...ORDERINGS, ...RANGES].includes(operator)) {
    // Text has no order, so the author means what the text spells.
    return readValueAs(raw, 'number') ?? readValueAs(raw, 'duration') ?? readValueAs(raw, 'timeOfDay') ?? value;
  }
  if (value) return value;
  // UIM's `timeWindow` is daily, or else lies between two instants.
  if (leftOperand === 'timeOfDay' && RANGES.includes(operator)) return readValueAs(raw, 'time');
  const amount = type === 'duration' && valueType(leftOperand) === type ? readValueAs(raw, 'number') : undefined;
  return amount?.type === 'number' && unit ? readValueAs(isoDuration(amount.decimal, unit), type) : undefined;
}

function rangeFault(value: Value, operand: string): string | undefined {
  if (value.type === 'duration' && operand === 'timeInterval' && !/[1-9]/.test(value.iso))
    return 'An interval cannot be zero.';
  if (value.type !== 'number') return undefined;
  const isNegative = value.decimal.startsWith('-');
  if (operand === 'payAmount' && isNegative) return 'A price cannot be negative.';
  if (operand === 'count' && (isNegative || value.decimal.includes('.')))
    return 'A count is a whole number, 0 or more.';
  if (operand === 'percentage' && (isNegative || new Big(value.decimal).gt(100)))
    return 'A percentage is from 0 to 100.';
  return undefined;
}

function readOne(document: Document, item: Item, typing: Typing): Value | undefined {
  const { diagnostics } = document;
  const raw = plainValue(document, item);
  const dataType = item.dataType ?? typing.dataType;
  const value = typed(raw, typing, dataType);
  if (!value) {
    const [what, hint] = EXPECTED[valueType(typing.leftOperand, dataType)] ?? ['a string, a number or an IRI'];
    const shown = typeof raw === 'string' ? raw : JSON.stringify(item.node?.json ?? raw ?? null);
    diagnostics.fault(item, `${quote(typing.leftOperand)} takes ${what}, and ${quote(shown)} is not one.`, hint);
    return undefined;
  }
  const fault = rangeFault(value, typing.leftOperand);
  if (fault) diagnostics.fault(item, fault);
  const months = value.type === 'duration' ? Number(/^P(\d+)M$/.exec(value.iso)?.[1]) : 0;
  if (months >= 15)
    diagnostics.warn(item, `\`P${months}M\` is ${months} months.`, `For minutes, write \`PT${months}M\`.`);
  return value;
}

/** `{start, end}` stands for its two ends. */
function endsOf(document: Document, item: Item): Item[] | undefined {
  const { node } = item;
  if (!node || !hasAny(node, ['start', 'end'])) return undefined;
  checkKeys(document, node, 'range');
  return ['start', 'end'].flatMap((name) => single(document, node, name) ?? []);
}

/** Gives `undefined` after a fault. */
export function readValues(document: Document, written: Item[], typing: Typing): Value[] | undefined {
  const isRange = RANGES.includes(typing.operator);
  const [first] = written;
  const ends = first && written.length === 1 ? endsOf(document, first) : undefined;
  if (first && ends && !isRange) {
    document.diagnostics.fault(
      first,
      `A range does not go with ${quote(typing.operator)}.`,
      'Use `within` or `outside`.',
    );
    return undefined;
  }
  const items = ends ?? written;
  if (isRange && items.length === 2) {
    const window = readValueAs({ start: items[0]?.literal, end: items[1]?.literal }, 'dailyWindow');
    if (window && ['timeOfDay', 'any'].includes(valueType(typing.leftOperand))) return [window];
  }
  const values = items.map((item) => readOne(document, item, typing));
  return values.every((value) => value !== undefined) ? values : undefined;
}
