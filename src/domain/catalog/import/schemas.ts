/** JSON Schemas, reduced to what an intent's parameters can say. */
import { isPlainObject } from '../../../lib/json/values.js';
import { listOf, unlessUnusable, Unusable, type Members } from './draft.js';
import type { References } from './references.js';

const DEEPEST_COMPOSITION = 32;
const OUTLINE_DEPTH = 3;
const OUTLINE_MEMBERS = 60;
const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object'];

/** A schema with its `$ref`s and `allOf`s merged in. */
export interface FlatSchema {
  keywords: Members;
  properties: Map<string, unknown>;
  required: Set<unknown>;
  nullable: boolean;
}

export class Schemas {
  private readonly known = new Map<unknown, FlatSchema>();

  constructor(private readonly references: References) {}

  flatten(schema: unknown, within: unknown[] = []): FlatSchema {
    this.references.spend(1);
    const known = this.known.get(schema);
    if (known) return known;
    const flat: FlatSchema = { keywords: {}, properties: new Map(), required: new Set(), nullable: false };
    // A subtype commonly includes the parent that lists it.
    if (within.includes(schema)) return flat;
    if (within.length > DEEPEST_COMPOSITION) throw new Unusable('Its schemas include each other too deeply.');
    const { $ref, allOf, properties, required, oneOf, anyOf, ...keywords } = this.references.membersOf(schema);
    const flattened = (part: unknown): FlatSchema => this.flatten(part, [...within, schema]);

    if (typeof $ref === 'string') this.merge(flat, flattened(this.references.targetOf($ref)));
    for (const part of listOf(allOf)) this.merge(flat, flattened(part));
    const choices = listOf(oneOf ?? anyOf).map(flattened);
    const others = choices.filter((choice) => choice.keywords.type !== 'null');
    for (const choice of others) {
      if (others.length === 1) this.merge(flat, choice);
      else this.merge(flat, asOneOfSeveral(choice), 'anyOf');
    }
    if (others.length > 1) keywords[oneOf ? 'oneOf' : 'anyOf'] = true;
    this.merge(flat, {
      keywords,
      properties: new Map(Object.entries(this.references.membersOf(properties))),
      required: new Set(listOf(required)),
      nullable: keywords.nullable === true || listOf(keywords.type).includes('null') || others.length < choices.length,
    });
    this.known.set(schema, flat);
    return flat;
  }

  /** The `items` or `properties` of a schema, as far as they help a reader. Cycles end with the depth. */
  outline(flat: FlatSchema): Members {
    let left = OUTLINE_MEMBERS;
    const inside = ({ keywords, properties }: FlatSchema, depth: number): Members => {
      if (depth === OUTLINE_DEPTH || properties.size > left) return {};
      left -= properties.size;
      const describe = (schema: unknown): Members =>
        unlessUnusable<Members>(
          () => {
            this.references.spend(4);
            const inner = this.flatten(schema);
            return { ...(typeOf(inner) !== 'any' && { type: typeOf(inner) }), ...inside(inner, depth + 1) };
          },
          (reason) => ({ description: reason }),
        );
      if (isPlainObject(keywords.items)) return { items: describe(keywords.items) };
      if (!properties.size) return {};
      return { properties: Object.fromEntries(Array.from(properties, ([name, schema]) => [name, describe(schema)])) };
    };
    return inside(flat, 0);
  }

  private merge(into: FlatSchema, { keywords, properties, required, nullable }: FlatSchema, joiner = 'allOf'): void {
    into.keywords = { ...into.keywords, ...keywords };
    this.references.spend(1 + Object.keys(into.keywords).length + properties.size + required.size);
    for (const [name, schema] of properties) {
      const earlier = into.properties.get(name);
      const parts = earlier && earlier !== schema ? [...this.partsOf(earlier, joiner), schema] : undefined;
      into.properties.set(name, parts ? { [joiner]: parts } : schema);
    }
    for (const name of required) into.required.add(name);
    into.nullable ||= nullable;
  }

  /** A member that many schemas state stays one list, and does not nest. */
  private partsOf(schema: unknown, joiner: string): unknown[] {
    const members = this.references.membersOf(schema);
    const parts = Object.keys(members).join() === joiner ? listOf(members[joiner]) : [schema];
    this.references.spend(parts.length);
    return parts;
  }
}

/** Any choice may be the one that is sent, so its members are allowed and none of its rules holds. */
const asOneOfSeveral = (choice: FlatSchema): FlatSchema => ({ ...choice, keywords: {}, required: new Set() });

export function typeOf({ keywords: { type, items }, properties }: FlatSchema): string {
  const implied = properties.size ? 'object' : items ? 'array' : 'any';
  const [only, ...others] = [type ?? implied].flat().filter((name) => name !== 'null');
  return !others.length && TYPES.includes(only as string) ? (only as string) : 'any';
}
