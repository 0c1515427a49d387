/** Turns what a policy or a request says into typed values. Whatever does not fit its type gives `undefined`. */
import Big from 'big.js';
import { DateTime, Duration } from 'luxon';
import { KeyError, readPublicKey } from '../jws/keys.js';
import { DAY, HOUR, MINUTE, SECOND } from '../time.js';
import type { Term, Value } from './model.js';
import { localName, operandType, type OperandType, withoutOdrl, words } from './vocabulary.js';

export type ValueType = OperandType | Value['type'];

// Digits and exponents are bounded, so that a short text cannot stand for an enormous number.
const DECIMAL = /^[+-]?(?:\d{1,60}(?:\.\d{0,60})?|\.\d{1,60})(?:e[+-]?\d{1,2})?$/i;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d{1,12})?)?))?(Z|[+-](?:0\d|1[0-4]):?[0-5]\d)?$/i;
const CLOCK = /^(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d{1,3})?))?(?:Z|([+-])(0\d|1[0-4]):([0-5]\d))?$/;
const WINDOW = /^(\d\d?:[\d:.]{2,9}Z?) ?[-–/] ?(\d\d?:[\d:.]{2,9}Z?)$/;
const LONGEST_DURATION_YEARS = 10_000;

const WEEKDAYS = words('monday tuesday wednesday thursday friday saturday sunday');

const XSD_TYPES = new Map<string, ValueType>([
  ...words(`decimal double float integer int long short byte nonNegativeInteger positiveInteger nonPositiveInteger
    negativeInteger unsignedLong unsignedInt unsignedShort unsignedByte`).map((name) => [name, 'number'] as const),
  ...words('date dateTime dateTimeStamp').map((name) => [name, 'time'] as const),
  ...words('duration dayTimeDuration yearMonthDuration').map((name) => [name, 'duration'] as const),
  ['time', 'timeOfDay'],
  ['boolean', 'boolean'],
]);

const isRecord = (raw: unknown): raw is Record<string, unknown> => typeof raw === 'object' && raw !== null;

function readNumber(raw: unknown): Value | undefined {
  if (Number.isSafeInteger(raw)) return { type: 'number', decimal: String(raw) };
  const fits = typeof raw === 'string' ? DECIMAL.test(raw) : Number.isFinite(raw);
  return fits ? { type: 'number', decimal: new Big(String(raw).replace(/^\+/, '')).toFixed() } : undefined;
}

function readTime(text: string): Value | undefined {
  const [, date, clock, zone = 'Z'] = MOMENT.exec(text) ?? [];
  if (date === undefined) return undefined;
  const from = DateTime.fromISO(`${date}T${clock ?? '00:00'}${zone}`, { zone: 'utc' }).toMillis();
  return Number.isNaN(from) ? undefined : { type: 'time', from, until: from + (clock === undefined ? DAY : 1) };
}

function readDuration(text: string): Value | undefined {
  const duration = Duration.fromISO(text);
  const fits = duration.isValid && /^P[^-]*\d[YMWDHS]$/.test(text) && duration.as('years') <= LONGEST_DURATION_YEARS;
  return fits ? { type: 'duration', iso: text } : undefined;
}

function readClock(raw: unknown): { milliseconds: number; offset: number } | undefined {
  const parts = typeof raw === 'string' ? CLOCK.exec(raw) : null;
  if (!parts) return undefined;
  const part = (index: number): number => Number(parts[index] ?? 0);
  const milliseconds = part(1) * HOUR + part(2) * MINUTE + Math.round(part(3) * SECOND);
  const offset = (part(5) * HOUR + part(6) * MINUTE) * (parts[4] === '-' ? -1 : 1);
  return milliseconds <= DAY ? { milliseconds, offset } : undefined;
}

function readWindow(first: unknown, last: unknown): Value | undefined {
  const [start, end] = [first, last].map(readClock).map((clock) => {
    if (!clock?.offset) return clock?.milliseconds;
    return (clock.milliseconds - clock.offset + DAY) % DAY;
  });
  if (start === undefined || end === undefined || start % DAY === end) return undefined;
  return { type: 'dailyWindow', start: start % DAY, end };
}

function readTimeOfDay(raw: unknown): Value | undefined {
  if (isRecord(raw)) return readWindow(raw.start, raw.end);
  const ends = typeof raw === 'string' ? WINDOW.exec(raw) : null;
  if (ends) return readWindow(ends[1], ends[2]);
  // "Before 01:00+02:00" is not "before 23:00Z", so only a window may carry an offset.
  const clock = readClock(raw);
  return clock && !clock.offset ? { type: 'timeOfDay', milliseconds: clock.milliseconds } : undefined;
}

function readWeekday(raw: string | number): Value | undefined {
  const name = localName(String(raw)).toLowerCase();
  const index = WEEKDAYS.findIndex((day, at) => name === day || name === day.slice(0, 3) || name === String(at + 1));
  return index < 0 ? undefined : readNumber(index + 1);
}

/** Reads a plain JSON value as the given type. Under `any` it keeps its JSON type, but an ISO 8601 date is a time. */
export function readValueAs(raw: unknown, type: ValueType): Value | undefined {
  const isScalar = typeof raw === 'string' || typeof raw === 'number';
  switch (type) {
    case 'any':
      if (typeof raw === 'string') return readTime(raw) ?? { type: 'text', text: raw };
      return readValueAs(raw, typeof raw === 'boolean' ? 'boolean' : 'number');
    case 'text':
      return isScalar ? { type: 'text', text: String(raw) } : undefined;
    case 'number':
      return readNumber(raw);
    case 'boolean':
      if (raw === true || raw === 'true') return { type: 'boolean', boolean: true };
      return raw === false || raw === 'false' ? { type: 'boolean', boolean: false } : undefined;
    case 'time':
      return typeof raw === 'string' ? readTime(raw) : undefined;
    case 'duration':
      return typeof raw === 'string' ? readDuration(raw) : undefined;
    case 'timeOfDay':
    case 'dailyWindow':
      return readTimeOfDay(raw);
    case 'weekday':
      return isScalar ? readWeekday(raw) : undefined;
  }
}

/** The operand's type decides. Where it has none, an XML Schema `dataType` does. */
export function valueType(operand: Term, dataType?: string): ValueType {
  const type = operandType(operand);
  return type === 'any' && dataType !== undefined ? (XSD_TYPES.get(localName(dataType)) ?? type) : type;
}

/** Reads a JSON value, a typed literal or an `{"@id"}` as a value of this left operand. */
export function readValue(raw: unknown, operand: Term, dataType?: string): Value | undefined {
  const literal = isRecord(raw) ? (raw['@value'] ?? raw['@id'] ?? raw) : raw;
  const declared = isRecord(raw) && typeof raw['@type'] === 'string' ? raw['@type'] : dataType;
  // ODRL's one event is `policyUsage`, however it is spelt.
  const plain = operand === 'event' && typeof literal === 'string' ? withoutOdrl(literal) : literal;
  return readValueAs(plain, valueType(operand, declared));
}

/** Undefined for a value that is no key. */
export function thumbprintOf(value: Value): string | undefined {
  try {
    return value.type === 'text' ? readPublicKey(value.text).thumbprint : undefined;
  } catch (error) {
    if (error instanceof KeyError) return undefined;
    throw error;
  }
}
