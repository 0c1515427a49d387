/** One JSON-LD document: where its policies are, and what its references lead to. */
import { isDeepStrictEqual } from 'node:util';
import { quote } from '../../json/parse.js';
import { words } from '../vocabulary.js';
import { hasAny, idOf, typesOf, type Graph, type GraphNode, type Item } from './graph.js';
import { quotedList, type ParentOrigin, type Diagnostics } from './diagnostics.js';

export const POLICY_TYPES = words('Policy Set Offer Agreement Ticket Privacy Request Assertion');
const POLICY_KEYS = words('permission prohibition obligation inheritFrom');
/** Keys that state terms. A node that has one must end up in the model. */
const BINDING_KEYS = [...POLICY_KEYS, ...words('action assignee constraint duty leftOperand refinement target')];

export const isPolicy = (node: GraphNode): boolean =>
  hasAny(node, POLICY_KEYS) ||
  (node.properties.size > 0 && typesOf(node).some(({ name }) => POLICY_TYPES.includes(name)));

const childrenOf = (node: GraphNode): GraphNode[] =>
  [...node.properties.values()].flatMap(({ items }) => items.flatMap((item) => item.node ?? []));

const policiesIn = (nodes: GraphNode[]): GraphNode[] =>
  nodes.flatMap((node) => (isPolicy(node) ? node : policiesIn(childrenOf(node))));

export class Document {
  /** The JSON objects whose keys were checked and read. */
  readonly read = new Set<object>();
  readonly tops: ReadonlySet<GraphNode>;
  readonly nodes: readonly GraphNode[];
  private readonly descriptions = new Map<string, GraphNode[]>();
  private readonly merged = new Map<string, GraphNode>();

  constructor(
    graph: Graph,
    readonly diagnostics: Diagnostics,
    readonly origin?: ParentOrigin,
  ) {
    this.tops = new Set(graph.tops);
    this.nodes = graph.nodes;
    for (const node of graph.nodes) {
      if (node.id !== undefined && node.properties.size > 0)
        this.descriptions.getOrInsertComputed(node.id, () => []).push(node);
    }
  }

  /** The policy that the document is about: the one that no other in it inherits from. */
  mainPolicy(): GraphNode {
    const { diagnostics, origin } = this;
    const policies = policiesIn([...this.tops]);
    const inherited = new Set(
      policies.flatMap((policy) => policy.properties.get('inheritFrom')?.items.map(idOf) ?? []),
    );
    const [main = policies[0], other] = policies.filter(({ id }) => id === undefined || !inherited.has(id));
    if (other) {
      const places = quotedList([main, other].map((policy) => policy?.pointer ?? ''));
      diagnostics.halt(other, `The document holds several policies: ${places}.`, 'Give each its own document.');
    }
    const found = main ?? (this.tops.size === 1 ? this.nodes[0] : undefined);
    return found ?? diagnostics.halt({ pointer: '', origin }, 'The document holds no policy.');
  }

  descriptionsOf(id: string): readonly GraphNode[] {
    return this.descriptions.get(id) ?? [];
  }

  /** The rule or constraint that an item is, or refers to. */
  resolve(item: Item, what: string): GraphNode | undefined {
    const id = idOf(item);
    if (id === undefined) {
      if (!item.node) this.diagnostics.fault(item, `A ${what} is an object, or the \`uid\` of one.`);
      return item.node;
    }
    const node = this.merged.get(id) ?? this.merge(id) ?? (item.node?.types.length ? item.node : undefined);
    if (node) return node;
    this.diagnostics.fault(item, `No ${what} in this document has the uid ${quote(id)}.`, `Write the ${what} here.`);
    return undefined;
  }

  /** Reports terms that are written down but that no rule of the policy leads to. */
  checkAllRead(): void {
    for (const node of this.nodes) {
      const key = BINDING_KEYS.find((name) => node.properties.has(name));
      if (key === undefined || this.read.has(node.json)) continue;
      this.diagnostics.fault(
        node,
        `This has ${quote(key)}, but it is no part of the policy's rules.`,
        'Use it in a rule, or remove it.',
      );
    }
  }

  /** JSON-LD joins all that is said under one identifier. Two values for one key are more likely a copied `uid`. */
  private merge(id: string): GraphNode | undefined {
    const [first, ...others] = this.descriptionsOf(id);
    if (!first) return undefined;
    const node = others.length ? { ...first, types: [...first.types], properties: new Map(first.properties) } : first;
    for (const other of others) {
      this.markRead(other);
      if (isDeepStrictEqual(other.json, first.json)) continue;
      if (hasAny(node, [...other.properties.keys()])) {
        const message = `The uid ${quote(id)} already names something else, at ${quote(first.pointer)}.`;
        this.diagnostics.fault(
          other.idItem ?? other,
          message,
          'Give each its own uid, or refer to it by the uid alone.',
        );
        continue;
      }
      for (const [name, property] of other.properties) node.properties.set(name, property);
      for (const type of other.types) node.types.push(type);
    }
    this.merged.set(id, node);
    return node;
  }

  private markRead(node: GraphNode): void {
    this.read.add(node.json);
    for (const child of childrenOf(node)) this.markRead(child);
  }
}
