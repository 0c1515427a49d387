/** What a document states beside its rules: memberships, its own actions, and links that point at a policy. */
import { quote } from '../../json/parse.js';
import type { Policy, Refinable, Term } from '../model.js';
import { broaderAction, isKnownAction } from '../vocabulary.js';
import type { Document } from './document.js';
import { hasAny, idOf, itemsOf, type GraphNode, type Item } from './graph.js';
import { checkKeys, single } from './keys.js';
import { MAX_NESTING } from './limits.js';
import type { Diagnostics, SourceLocation } from './diagnostics.js';
import { readId, readTerm } from './terms.js';

/** The assets or parties that name this policy under `hasPolicy`, `assigneeOf` or `assignerOf`. */
export function linkedTo(document: Document, policy: GraphNode, key: string): Refinable[] {
  const isPolicy = (item: Item): boolean =>
    item.node === policy || (policy.id !== undefined && idOf(item) === policy.id);
  return document.nodes.flatMap((node) => {
    if (!itemsOf(node, key).some(isPolicy)) return [];
    if (node.id !== undefined) return { id: node.id, pointer: node.pointer, refinements: [] };
    document.diagnostics.fault(node, `This has ${quote(key)} but no \`uid\`, so the policy cannot name it.`);
    return [];
  });
}

/** Checks the nodes that stand beside the policy in a `@graph`, where a misspelt `partOf` would be lost. */
export function checkDescriptions(document: Document): void {
  if (document.tops.size === 1) return;
  for (const node of document.tops) {
    if (document.read.has(node.json) || hasAny(node, ['refinement'])) continue;
    checkKeys(document, node, 'description');
  }
}

export class Statements {
  readonly memberships = new Map<string, string[]>();
  readonly actionParents = new Map<Term, Term>();
  private readonly declarations = new Map<Term, SourceLocation>();
  private readonly implications: { action: Term; implied: Term; location: SourceLocation }[] = [];

  constructor(private readonly diagnostics: Diagnostics) {}

  gather(document: Document): void {
    for (const node of document.nodes) {
      for (const item of itemsOf(node, 'partOf')) {
        const collection = readId(document, item, 'collection');
        const member = node.id ?? itemsOf(node, 'source').map(idOf)[0];
        if (member === undefined) this.diagnostics.fault(item, 'What is `partOf` a collection needs a `uid`.');
        else if (collection !== undefined) this.memberships.getOrInsertComputed(member, () => []).push(collection);
      }
      if (hasAny(node, ['includedIn', 'implies'])) this.gatherAction(document, node);
    }
  }

  /** Run once all documents are gathered. */
  check(policy: Policy): void {
    for (const [action, location] of this.declarations) {
      if (this.lineOf(action).length <= MAX_NESTING) continue;
      this.diagnostics.fault(
        location,
        `\`includedIn\` leads in a circle from ${quote(action)}, or more than ${MAX_NESTING} levels up.`,
      );
    }
    if (!this.implications.length) return;
    const prohibited = new Set(policy.prohibitions.flatMap(({ actions }) => actions.map(({ id }) => id)));
    for (const { action, implied, location } of this.implications) {
      const statement = `${quote(action)} implies ${quote(implied)}`;
      if (this.lineOf(implied).some((broader) => prohibited.has(broader))) {
        this.diagnostics.fault(
          location,
          `${statement}, which the policy prohibits.`,
          `Prohibit ${quote(action)} too, and remove \`implies\`.`,
        );
      } else {
        this.diagnostics.warn(location, `That ${statement} grants nothing.`);
      }
    }
  }

  private gatherAction(document: Document, node: GraphNode): void {
    if (!node.idItem) this.diagnostics.fault(node, 'An action with `includedIn` or `implies` needs a `uid`.');
    const action = node.idItem && readTerm(document, node.idItem, 'action');
    if (action === undefined) return;
    for (const location of itemsOf(node, 'implies')) {
      const implied = readTerm(document, location, 'action');
      if (implied !== undefined) this.implications.push({ action, implied, location });
    }
    const item = single(document, node, 'includedIn');
    const broader = item && readTerm(document, item, 'action');
    if (!item || broader === undefined) return;
    if (!isKnownAction(action) && !this.actionParents.has(action)) {
      this.actionParents.set(action, broader);
      this.declarations.set(action, item);
    } else if (!this.lineOf(action).slice(1).includes(broader)) {
      this.diagnostics.fault(
        item,
        `${quote(action)} already has its place among the actions, and cannot move under ${quote(broader)}.`,
      );
    }
  }

  /** The action and those above it, cut off just past the limit. */
  private lineOf(action: Term): Term[] {
    const line: Term[] = [];
    let next: Term | undefined = action;
    while (next !== undefined && line.length <= MAX_NESTING) {
      line.push(next);
      next = broaderAction(next) ?? this.actionParents.get(next);
    }
    return line;
  }
}
