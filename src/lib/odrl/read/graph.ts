/** A JSON-LD document as nodes with expanded names. Unlike `jsonld.expand`, this keeps every key, and its place. */
import { childPointer } from '../../json/pointer.js';
import { withoutOdrl } from '../vocabulary.js';
import { MAX_NAME_LENGTH } from './limits.js';
import { figure, type ParentOrigin, type Diagnostics, type SourceLocation } from './diagnostics.js';
import { Contexts, initialScope, type Scope } from './scope.js';

/** One value of a property: a node, or else a literal. */
export interface Item extends SourceLocation {
  scope: Scope;
  node?: GraphNode;
  literal?: unknown;
  /** An expanded IRI, or `@id` or `@vocab` when the context makes the string a name. */
  dataType?: string;
}

export interface Property extends SourceLocation {
  /** As the author wrote it. */
  key: string;
  items: Item[];
}

export interface GraphNode extends SourceLocation {
  id?: string;
  /** Where the identifier is written, and how. */
  idItem?: Item;
  types: Item[];
  /** ODRL's properties by local name, bare words and keywords as written, and others by IRI. */
  properties: Map<string, Property>;
  json: object;
}

export interface Graph {
  /** The nodes at the top of the document or of its `@graph`. */
  tops: GraphNode[];
  nodes: GraphNode[];
}

type Entry = [key: string, name: string, value: unknown];

const VALUE_KEYWORDS = new Set(['@value', '@type', '@language', '@direction', '@index']);
const LIST_KEYWORDS = new Set(['@list', '@set', '@graph']);

function nameOf(key: string, scope: Scope): string {
  if (scope.definitionOf(key)?.reverse) return '@reverse';
  // A bare word stays bare under `@vocab`, or a misspelt `constraint` would pass for someone's own term.
  const name = scope.isBare(key) ? key : withoutOdrl(scope.expandTerm(key));
  return name === 'uid' ? '@id' : name;
}

const propagates = (context: unknown): boolean => (context as Record<string, unknown> | null)?.['@propagate'] === true;

class Walker {
  readonly nodes: GraphNode[] = [];
  private readonly contexts: Contexts;

  constructor(
    private readonly diagnostics: Diagnostics,
    private readonly origin?: ParentOrigin,
  ) {
    this.contexts = new Contexts(diagnostics);
  }

  /** Lists of every kind, nested or not, are flattened into `items`. */
  async collect(items: Item[], json: unknown, pointer: string, scope: Scope, dataType?: string): Promise<Item[]> {
    const { origin } = this;
    if (Array.isArray(json)) {
      for (const [index, member] of json.entries()) {
        await this.collect(items, member, childPointer(pointer, index), scope, dataType);
      }
    } else if (typeof json === 'object' && json !== null) {
      await this.collectObject(items, json as Record<string, unknown>, { pointer, origin }, scope, dataType);
    } else {
      items.push({ pointer, origin, scope, literal: json, dataType });
    }
    return items;
  }

  private async collectObject(
    items: Item[],
    json: Record<string, unknown>,
    location: SourceLocation,
    outer: Scope,
    dataType?: string,
  ): Promise<void> {
    const { pointer, origin } = location;
    const { scope, below } = await this.scopesOf(json, location, outer);
    const entries = Object.entries(json)
      .filter(([key]) => key !== '@context')
      .map(([key, value]): Entry => [key, nameOf(key, scope), value]);
    const valueOf = (keyword: string): unknown => entries.find(([, name]) => name === keyword)?.[2];
    const [only] = entries.length === 1 ? entries : [];

    if (only && LIST_KEYWORDS.has(only[1])) {
      await this.collect(items, only[2], childPointer(pointer, only[0]), scope, dataType);
    } else if (valueOf('@value') !== undefined && entries.every(([, name]) => VALUE_KEYWORDS.has(name))) {
      const type = valueOf('@type');
      const declared = typeof type === 'string' ? scope.expandTerm(type) : undefined;
      items.push({ pointer, origin, scope, literal: valueOf('@value'), dataType: declared });
    } else {
      const node: GraphNode = { pointer, origin, types: [], properties: new Map(), json };
      this.nodes.push(node);
      items.push({ pointer, origin, scope, node });
      for (const entry of entries) await this.addMember(node, entry, scope, below);
    }
  }

  /** A context that a node's type brings holds for that node alone, unless it says `@propagate`. */
  private async scopesOf(
    json: Record<string, unknown>,
    location: SourceLocation,
    outer: Scope,
  ): Promise<{ scope: Scope; below: Scope }> {
    const own = { pointer: `${location.pointer}/@context`, origin: location.origin };
    const embedded = '@context' in json ? await this.contexts.apply(outer, json['@context'], own) : outer;
    let [scope, below] = [embedded, embedded];
    for (const type of [json['@type'] ?? json.type].flat()) {
      const brought = typeof type === 'string' ? embedded.definitionOf(type)?.['@context'] : undefined;
      if (brought === undefined) continue;
      scope = await this.contexts.apply(scope, brought, location);
      if (propagates(brought)) below = scope;
    }
    return { scope, below };
  }

  private async addMember(node: GraphNode, [key, name, value]: Entry, scope: Scope, below: Scope): Promise<void> {
    const location = { pointer: childPointer(node.pointer, key), origin: this.origin };
    this.checkLength(node, location.pointer, name);
    const definition = scope.definitionOf(key);
    let inner = typeof value === 'string' ? scope : below;
    if (definition?.['@context'] !== undefined)
      inner = await this.contexts.apply(inner, definition['@context'], location);
    const items = await this.collect([], value, location.pointer, inner, definition?.['@type']);

    if (name === '@id' && this.identify(node, items)) return;
    if (name === '@type') {
      node.types = node.types.concat(items);
      return;
    }
    const property = node.properties.get(name) ?? {
      pointer: location.pointer,
      origin: location.origin,
      key,
      items: [],
    };
    for (const item of items) property.items.push(item);
    node.properties.set(name, property);
  }

  /** What cannot be the node's one identifier is left as a property, for the check of keys to report. */
  private identify(node: GraphNode, [item, other]: Item[]): boolean {
    const idItem = item?.node?.idItem ?? item;
    if (other || typeof idItem?.literal !== 'string') return false;
    const id = idItem.scope.expandId(idItem.literal);
    this.checkLength(idItem, id);
    node.id ??= id;
    node.idItem ??= idItem;
    return node.id === id;
  }

  private checkLength(location: SourceLocation, ...names: string[]): void {
    if (names.every((name) => name.length <= MAX_NAME_LENGTH)) return;
    this.diagnostics.halt(
      location,
      `A key, its path or an identifier is longer than ${figure(MAX_NAME_LENGTH)} characters.`,
    );
  }
}

export async function readGraph(json: unknown, diagnostics: Diagnostics, origin?: ParentOrigin): Promise<Graph> {
  const walker = new Walker(diagnostics, origin);
  const items = await walker.collect([], json, '', await initialScope());
  const stray = items.find((item) => !item.node);
  if (stray) diagnostics.halt(stray, 'A policy is a JSON object, and this is not one.');
  return { tops: items.flatMap((item) => item.node ?? []), nodes: walker.nodes };
}

export const itemsOf = (node: GraphNode, name: string): Item[] => node.properties.get(name)?.items ?? [];

export const hasAny = (node: GraphNode, names: readonly string[]): boolean =>
  names.some((name) => node.properties.has(name));

/** The string that an item gives as a name, whether written plainly or as `{"@id"}`. */
export function writtenName(item: Item): string | undefined {
  const { literal } = item.node?.idItem ?? item;
  return typeof literal === 'string' && literal.trim() !== '' ? literal : undefined;
}

/** The identifier that an item gives, expanded. */
export function idOf(item: Item): string | undefined {
  const written = writtenName(item);
  if (written === undefined || item.node) return written && item.node?.id;
  return item.dataType === '@vocab' ? item.scope.expandTerm(written) : item.scope.expandId(written);
}

/** A node's types: ODRL's by local name, bare words as written, and others by IRI. */
export function typesOf(node: GraphNode): { name: string; location: SourceLocation }[] {
  return node.types.map((item) => {
    const written = writtenName(item) ?? JSON.stringify(item.literal ?? null);
    return { name: item.scope.isBare(written) ? written : withoutOdrl(item.scope.expandTerm(written)), location: item };
  });
}
