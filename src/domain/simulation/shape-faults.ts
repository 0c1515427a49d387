import type { TObject, TSchema } from '@sinclair/typebox';
import { Errors, ValueErrorType, type ValueError } from '@sinclair/typebox/errors';
import { closest } from 'fastest-levenshtein';
import { quoteAsJson } from '../../lib/odrl/evaluate/show.js';
import type { Finding } from '../../lib/odrl/model.js';

const MOST_FAULTS = 100;

/** Where a value does not fit its schema: one fault for each place. `at` points to the value in its file. */
export function shapeFaults(schema: TSchema, value: unknown, at = ''): Finding[] {
  const faults = new Map<string, Finding>();
  for (const error of Errors(schema, value)) {
    const pointer = at + error.path;
    if (!faults.has(pointer)) faults.set(pointer, { pointer, ...worded(error, pointer) });
    if (faults.size >= MOST_FAULTS) break;
  }
  return [...faults.values()];
}

function worded({ type, schema }: ValueError, path: string): Pick<Finding, 'message' | 'hint'> {
  const key = path.slice(path.lastIndexOf('/') + 1);
  const expected = schema.description ?? 'something else';
  if (type === ValueErrorType.ObjectRequiredProperty)
    return { message: `${quoteAsJson(key)} is missing.`, hint: `It must be ${expected}.` };
  if (type !== ValueErrorType.ObjectAdditionalProperties) {
    return {
      message: `${path ? (/^\d+$/.test(key) ? 'This item' : quoteAsJson(key)) : 'The file'} must be ${expected}.`,
    };
  }
  const known = Object.keys((schema as TObject).properties);
  return {
    message: `${quoteAsJson(key)} is not a key here.`,
    hint: `The nearest is "${closest(key.slice(0, 64), known)}". The keys are ${known.join(', ')}.`,
  };
}
