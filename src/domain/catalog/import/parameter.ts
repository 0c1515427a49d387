/** One parameter of an intent, from its schema. */
import { quote } from '../../../lib/json/parse.js';
import { faultsInDeclarations } from '../parameters/check.js';
import { FORMATS } from '../parameters/value.js';
import type { IntentParameter } from '../../kernel/rows.js';
import { descriptionOf, trimmedText, unlessUnusable, type Members } from './draft.js';
import { typeOf, type FlatSchema, type Schemas } from './schemas.js';

const UNCHECKED = ['exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'uniqueItems', 'not', 'oneOf', 'anyOf'];
const MOST_CHOICES = 1000;

export interface DeclaredParameter {
  name: string;
  schema: unknown;
  required: boolean;
  description?: unknown;
}

export interface ParameterWithSchema {
  parameter: IntentParameter;
  flat: FlatSchema;
}

/** What an input and an output have in common. */
export function readParameter(schemas: Schemas, declared: DeclaredParameter, warnings: string[]): ParameterWithSchema {
  const { name, required } = declared;
  const flat = unlessUnusable(
    () => schemas.flatten(declared.schema),
    (reason) => {
      warnings.push(`${quote(name)} may hold anything. ${reason}`);
      return schemas.flatten(undefined);
    },
  );
  const description = descriptionOf(
    trimmedText(declared.description ?? flat.keywords.description),
    quote(name),
    warnings,
  );
  // A null that its parameter's type does not allow counts as left out.
  const type = required && flat.nullable ? 'any' : typeOf(flat);
  const optional = { ...(required && { required }), ...(description && { description }) };
  return { parameter: { name, type, ...optional, ...schemas.outline(flat) }, flat };
}

/** Adds the rules that a call's value is checked against. One that cannot be checked is left to the backend. */
export function withRules({ parameter, flat: { keywords } }: ParameterWithSchema, warnings: string[]): IntentParameter {
  const unchecked = UNCHECKED.filter((keyword) => keywords[keyword] !== undefined && keywords[keyword] !== false);
  const choices = keywords.const === undefined ? keywords.enum : [keywords.const];
  const hasFewChoices = Array.isArray(choices) && choices.length <= MOST_CHOICES;
  if (choices !== undefined && !hasFewChoices) unchecked.push('enum');
  if (unchecked.length)
    warnings.push(`The backend must check ${unchecked.map(quote).join(', ')} of ${quote(parameter.name)}.`);

  // YAML reads an unquoted `2` as a number, whatever the type says.
  const typed = (value: unknown): unknown =>
    parameter.type === 'string' && (typeof value === 'number' || typeof value === 'boolean') ? String(value) : value;
  const rules = new Map<string, unknown>([
    ['enum', hasFewChoices ? choices.map(typed) : undefined],
    ['minimum', bound(keywords.minimum)],
    ['maximum', bound(keywords.maximum)],
    ['minLength', bound(keywords.minLength ?? keywords.minItems, 1e9)],
    ['maxLength', bound(keywords.maxLength ?? keywords.maxItems, 1e9)],
    ['format', FORMATS.find((format) => format === keywords.format)],
    ['pattern', typeof keywords.pattern === 'string' ? keywords.pattern : undefined],
    ['default', typed(keywords.default ?? undefined)],
  ]);
  for (;;) {
    const given: Members = Object.fromEntries([...rules].filter(([, value]) => value !== undefined));
    const ruled = { ...parameter, ...given };
    const [fault] = faultsInDeclarations([ruled]);
    if (!fault || !rules.delete(fault.pointer.split('/').at(-1) ?? '')) return ruled;
    warnings.push(`${fault.message} It is left out.`);
  }
}

/** Generators write the ends of a 64-bit integer as bounds. No call can hold a value beyond `most` anyway. */
const bound = (value: unknown, most = Number.MAX_SAFE_INTEGER): number | undefined =>
  typeof value === 'number' && Math.abs(value) <= most ? value : undefined;
