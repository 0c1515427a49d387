/** One value against the rules of one parameter. */
import { isDeepStrictEqual } from 'node:util';
import { fullFormats, type FormatName } from 'ajv-formats/dist/formats.js';
import { isPlainObject } from '../../../lib/json/values.js';
import type { IntentParameter } from '../../kernel/rows.js';
import type { Matcher } from './pattern.js';

/** Those that a value can be held to. Others, such as `int32` or `password`, only annotate. */
export const FORMATS = ['date', 'date-time', 'email', 'hostname', 'ipv4', 'ipv6', 'uri', 'uri-reference', 'uuid'];

/** The library's expressions can backtrack, so they see no longer text than this. */
const LONGEST_FORMATTED = 4096;
const CHOICES_SHOWN = 20;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

const TYPES: Record<string, [name: string, test: (value: unknown) => boolean]> = {
  string: ['text', (value) => typeof value === 'string'],
  number: ['a number', (value) => typeof value === 'number'],
  integer: ['a whole number', Number.isInteger],
  boolean: ['true or false', (value) => typeof value === 'boolean'],
  array: ['an array', Array.isArray],
  object: ['an object', isPlainObject],
  null: ['null', (value) => value === null],
};

/** UIM's reference agent sends every value as text. */
export function coerced({ type }: IntentParameter, given: unknown): unknown {
  if (typeof given !== 'string') return given;
  const text = given.trim();
  if (type === 'boolean' && /^(?:true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  const isNumeric = (type === 'number' || type === 'integer') && DECIMAL.test(text);
  return isNumeric && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : given;
}

/** The first rule that a value breaks, as the rest of a sentence. It never quotes the value. */
export function breachOf(parameter: IntentParameter, value: unknown, matcher: Matcher): string | undefined {
  const { enum: choices, minimum = -Infinity, maximum = Infinity } = parameter;
  const type = TYPES[parameter.type];
  if (type && !type[1](value)) return `must be ${type[0]}`;
  if (choices && !choices.some((choice) => isDeepStrictEqual(coerced(parameter, choice), value))) {
    const shown = choices.slice(0, CHOICES_SHOWN).map((choice) => JSON.stringify(choice));
    return `must be one of ${shown.join(', ')}${choices.length > shown.length ? ', …' : ''}`;
  }
  if (typeof value === 'number' && value < minimum) return `must be at least ${minimum}`;
  if (typeof value === 'number' && value > maximum) return `must be at most ${maximum}`;
  if (Array.isArray(value)) return breachOfLength(parameter, value.length, 'items');
  return typeof value === 'string' ? breachOfText(parameter, value, matcher) : undefined;
}

function breachOfLength(parameter: IntentParameter, length: number, units: string): string | undefined {
  const { minLength = 0, maxLength = Infinity } = parameter;
  if (length < minLength) return `must have at least ${minLength} ${units}`;
  return length > maxLength ? `must have at most ${maxLength} ${units}` : undefined;
}

function breachOfText(parameter: IntentParameter, text: string, matcher: Matcher): string | undefined {
  const { format, pattern } = parameter;
  // As in JSON Schema, a length counts code points.
  const breach = breachOfLength(parameter, Array.from(text).length, 'characters');
  if (breach) return breach;
  if (format && text.length > LONGEST_FORMATTED) return `must have at most ${LONGEST_FORMATTED} characters`;
  if (format && !hasFormat(format, text)) return `must have the format ${format}`;
  return pattern ? matcher.breach(pattern, text) : undefined;
}

type FormatTest = RegExp | ((text: string) => boolean);

function hasFormat(name: string, text: string): boolean {
  const format = fullFormats[name as FormatName] as FormatTest | { validate: FormatTest };
  const test = 'validate' in format ? format.validate : format;
  return typeof test === 'function' ? test(text) : test.test(text);
}
