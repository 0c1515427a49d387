/** A call's parameters against those that its intent declares, and the declarations themselves. */
import { isPlainObject } from '../../../lib/json/values.js';
import { childPointer } from '../../../lib/json/pointer.js';
import { Refusal, type Fault } from '../../../lib/refusal.js';
import type { IntentParameter } from '../../kernel/rows.js';
import { flawInPattern, Matcher } from './pattern.js';
import { breachOf, coerced } from './value.js';

export type Arguments = Record<string, unknown>;

const MOST_UNKNOWN = 20;

export function faultAt(name: string, rule: string): Fault {
  const shown = name.slice(0, 200).toWellFormed();
  return { pointer: childPointer('/parameters', shown), message: `The parameter \`${shown}\` ${rule}.` };
}

/** Gives the values in their declared types, with defaults filled in, or refuses with every fault. */
export function checkParameters(declared: readonly IntentParameter[], given: unknown = {}): Arguments {
  if (!isPlainObject(given)) throw Refusal.at('/parameters', '`parameters` must be an object.');
  const matcher = new Matcher();
  const unread = new Map(Object.entries(given));
  const values = new Map<string, unknown>();
  const missing: Fault[] = [];
  const invalid: Fault[] = [];
  for (const parameter of declared) {
    const { name } = parameter;
    const value = coerced(parameter, unread.get(name));
    unread.delete(name);
    const breach = value === undefined ? 'is required' : breachOf(parameter, value, matcher);
    if (!breach) values.set(name, value);
    else if (!isBlank(value)) invalid.push(faultAt(name, breach));
    else if (!isBlank(parameter.default)) values.set(name, coerced(parameter, parameter.default));
    else if (parameter.required) missing.push(faultAt(name, 'is required'));
    else if (parameter.default === '' && !breachOf(parameter, '', matcher)) values.set(name, '');
  }
  for (const name of [...unread.keys()].slice(0, MOST_UNKNOWN))
    invalid.push(faultAt(name, 'is not one of this intent'));
  if (missing.length) throw Refusal.listing('missing_member', [...missing, ...invalid]);
  if (invalid.length) throw Refusal.listing('invalid_request', invalid);
  return Object.fromEntries(values);
}

/** Where its parameter cannot take it, a blank means "left out": that is what UIM's reference programs send. */
const isBlank = (value: unknown): boolean => value === undefined || value === null || value === '';

/** What would make declared parameters impossible to check or to satisfy. */
export function faultsInDeclarations(declared: readonly IntentParameter[]): Fault[] {
  const matcher = new Matcher();
  return declared.flatMap((parameter, place) => {
    const isRepeated = declared.findIndex(({ name }) => name === parameter.name) < place;
    if (isRepeated)
      return { pointer: `/input_parameters/${place}/name`, message: 'Two input parameters have the same name.' };
    const [member, rule] = flawIn(parameter, matcher) ?? [];
    if (!rule) return [];
    return {
      pointer: `/input_parameters/${place}/${member}`,
      message: `The \`${member}\` of \`${parameter.name}\` ${rule}.`,
    };
  });
}

function flawIn(parameter: IntentParameter, matcher: Matcher): [member: string, rule: string] | undefined {
  const { pattern, minimum = -Infinity, maximum = Infinity, minLength = 0, maxLength = Infinity } = parameter;
  const flaw = pattern && flawInPattern(pattern);
  if (flaw) return ['pattern', flaw];
  if (minimum > maximum) return ['minimum', 'is above its `maximum`'];
  if (minLength > maxLength) return ['minLength', 'is above its `maxLength`'];
  if (parameter.enum?.length === 0) return ['enum', 'is empty'];
  const breach = !isBlank(parameter.default) && breachOf(parameter, coerced(parameter, parameter.default), matcher);
  return breach ? ['default', breach] : undefined;
}
