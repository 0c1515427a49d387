import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { validateSync } from 'class-validator';
import { closest } from 'fastest-levenshtein';
import { isPlainObject } from '../../lib/json/values.js';
import { childPointer } from '../../lib/json/pointer.js';
import { Refusal, type Fault } from '../../lib/refusal.js';
import { nameOf } from './body.js';
import { fieldsOf, type Shape } from './fields.js';

const MOST_FAULTS = 100;

/** Checks a body, a query or a path's parameters against the class that the handler declares. */
export const Valid: PipeTransform = {
  transform: (value: unknown, { metatype }: ArgumentMetadata) => checked(metatype as Shape, value ?? {}),
};

/** Gives plain data with only the members that were sent, or refuses with every fault. */
export function checked<Value extends object>(shape: Shape<Value>, given: unknown): Value {
  if (!isPlainObject(given)) throw Refusal.at('', 'The body must be a JSON object.');
  const faults: Fault[] = [];
  const value = read(shape, given, '', faults);
  if (faults.length) throw Refusal.listing('invalid_request', faults.slice(0, MOST_FAULTS));
  return value as Value;
}

function read(shape: Shape, given: Record<string, unknown>, at: string, faults: Fault[]): object {
  const fields = fieldsOf(shape);
  const report = (name: string, rule: string): void => {
    const pointer = childPointer(at, name);
    faults.push({ pointer, message: `${nameOf(pointer)} ${rule}.` });
  };

  const value: Record<string, unknown> = {};
  for (const [name, member] of Object.entries(given)) {
    const field = fields.get(name);
    if (field) value[name] = field.read ? field.read(member) : member;
    else if (faults.length < MOST_FAULTS)
      report(name, `is not known here; the nearest is \`${closest(name.slice(0, 64), [...fields.keys()])}\``);
  }

  const errors = validateSync(Object.assign(new shape(), value));
  for (const { property, constraints } of errors) report(property, constraints?.member ?? 'is not valid');

  for (const [name, { shape: inner }] of fields) {
    const member = value[name];
    if (!inner || !member || errors.some(({ property }) => property === name)) continue;
    const readInner = (item: unknown, pointer: string): object =>
      read(inner, item as Record<string, unknown>, pointer, faults);
    const pointer = childPointer(at, name);
    value[name] = Array.isArray(member)
      ? member.map((item, position) => readInner(item, childPointer(pointer, position)))
      : readInner(member, pointer);
  }
  return value;
}
