import { isPlainObject } from '../../../src/lib/json/values';
import { parseJson } from '../../../src/lib/json/parse';

export type JsonObject = Record<string, unknown>;

/** Undefined unless the text can be read with nothing lost, such as a repeated key or a digit. */
export function exactValueOf(text: string): unknown {
  const { value, faults } = parseJson(text);
  return faults.length ? undefined : value;
}

/** For a field that takes a JSON object, or nothing. */
export function objectIn(text: string, field: string, example = '{"spatial": "DE"}'): JsonObject {
  const value = text.trim() ? exactValueOf(text) : {};
  if (!isPlainObject(value)) throw new Error(`${field} must be a JSON object, such as ${example}.`);
  return value;
}

export const pretty = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

export function laidOut(text: string): string {
  const value = exactValueOf(text);
  return value === undefined ? text : pretty(value);
}
