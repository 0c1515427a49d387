/** Follows `inheritFrom`, within the document and out to published policies. */
import { parseJson, quote } from '../../json/parse.js';
import { Document, isPolicy } from './document.js';
import { itemsOf, readGraph, type GraphNode, type Item } from './graph.js';
import { MAX_ANCESTORS } from './limits.js';
import type { ParentOrigin, Diagnostics } from './diagnostics.js';
import { readId } from './terms.js';

export type FindParent = (iri: string) => Promise<{ text: string; pinnedIri: string } | undefined>;

/** One policy in a line of inheritance, and the document that holds it. */
export interface Generation {
  document: Document;
  node: GraphNode;
}

export class Lineage {
  /** The policy, then its ancestors. One that is reached by two ways is here once. */
  readonly generations: Generation[] = [];
  /** The ancestors that are documents of their own, by pinned IRI. */
  readonly published = new Map<string, Generation>();
  /** Where the author's document names a published parent, and the IRI of that exact version. */
  readonly pins = new Map<string, string>();

  constructor(
    private readonly diagnostics: Diagnostics,
    private readonly findParent?: FindParent,
  ) {}

  async follow(generation: Generation, descendants: GraphNode[] = []): Promise<void> {
    const { document, node } = generation;
    const line = [...descendants, node];
    this.generations.push(generation);
    const parents = itemsOf(node, 'inheritFrom');
    this.checkCount(parents[0], parents.length);
    for (const item of parents) {
      const parent = await this.parentAt(item, document);
      if (!parent) continue;
      if (line.some((child) => child === parent.node || (child.id !== undefined && child.id === parent.node.id))) {
        this.diagnostics.fault(
          item,
          'The policy inherits from itself, directly or through its parents.',
          'Break the cycle.',
        );
      } else if (!this.generations.some((known) => known.node === parent.node)) {
        this.checkCount(item, this.generations.length);
        await this.follow(parent, line);
      }
    }
  }

  private async parentAt(item: Item, document: Document): Promise<Generation | undefined> {
    if (item.node && item.node.id === undefined && item.node.properties.size) return { document, node: item.node };
    const iri = readId(document, item, 'parent');
    if (iri === undefined) return undefined;
    const isHere = document.descriptionsOf(iri).some(isPolicy);
    const node = isHere ? document.resolve(item, 'policy') : undefined;
    if (node) return { document, node };

    const found = await this.findParent?.(iri);
    if (!found) {
      const hint = 'Publish it first, or include it in `@graph`.';
      this.diagnostics.fault(item, `The parent policy ${quote(iri)} is not known.`, hint);
      this.diagnostics.lacksParent = true;
      return undefined;
    }
    if (!item.origin) this.pins.set((item.node?.idItem ?? item).pointer, found.pinnedIri);
    const origin = { iri: found.pinnedIri, via: item.origin?.via ?? item.pointer };
    const parent = this.published.get(origin.iri) ?? (await this.open(found.text, origin));
    this.published.set(origin.iri, parent);
    return parent;
  }

  private async open(text: string, origin: ParentOrigin): Promise<Generation> {
    const { value, faults } = parseJson(text);
    if (faults[0]) this.diagnostics.halt({ pointer: faults[0].pointer, origin }, faults[0].message);
    const document = new Document(await readGraph(value, this.diagnostics, origin), this.diagnostics, origin);
    return { document, node: document.mainPolicy() };
  }

  private checkCount(item: Item | undefined, ancestors: number): void {
    if (item && ancestors > MAX_ANCESTORS)
      this.diagnostics.halt(item, `The policy has more than ${MAX_ANCESTORS} ancestors.`);
  }
}
