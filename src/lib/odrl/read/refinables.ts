/** Reads actions, assets and parties, each of which may be refined. */
import { quote } from '../../json/parse.js';
import type { Refinable, RelatedParty } from '../model.js';
import { withoutOdrl } from '../vocabulary.js';
import type { Constraints } from './constraints.js';
import type { Document } from './document.js';
import { hasAny, idOf, itemsOf, writtenName, type GraphNode, type Item } from './graph.js';
import { checkKeys, RDF_VALUE, ROLES, single } from './keys.js';
import { isBlank, placed } from './diagnostics.js';
import { Shared } from './diagnostics.js';
import { readId, readTerm } from './terms.js';

const PARTS = { action: 'action', target: 'asset', assignee: 'party', assigner: 'party' } as const;
type Key = keyof typeof PARTS;

/** After `rdf:value` come the spellings of the best-practices note and of the Eclipse connector. */
const ACTION_NAMERS = [RDF_VALUE, 'action', 'type'];

/** What a rule, or a policy on behalf of its rules, says about who does what to which asset. */
export interface Subjects {
  actions: Refinable[];
  targets: Refinable[];
  assignees: Refinable[];
  assigners: Refinable[];
  related: RelatedParty[];
}

export class Refinables {
  private readonly shared: Record<Key, Shared<Refinable | undefined>>;
  private readonly definitions = new Map<string, GraphNode | undefined>();

  constructor(
    private readonly document: Document,
    private readonly constraints: Constraints,
  ) {
    const shared = (): Shared<Refinable | undefined> => new Shared(document.diagnostics);
    this.shared = { action: shared(), target: shared(), assignee: shared(), assigner: shared() };
  }

  subjectsOf(node: GraphNode): Subjects {
    const holders = [node, ...itemsOf(node, 'action').flatMap((item) => this.nodeOf(item) ?? [])];
    return {
      actions: this.listOf(node, 'action'),
      targets: this.listOf(node, 'target'),
      assignees: this.listOf(node, 'assignee'),
      assigners: this.listOf(node, 'assigner'),
      related: holders.flatMap((holder) => this.relatedOf(holder)),
    };
  }

  private listOf(node: GraphNode, key: Key): Refinable[] {
    const property = node.properties.get(key);
    if (property?.items.length === 0 && (key === 'target' || key === 'assignee')) {
      const hint = `Name at least one. A rule without \`${key}\` covers ${key === 'target' ? 'every asset' : 'everyone'}.`;
      this.document.diagnostics.fault(property, `The list in ${quote(property.key)} is empty.`, hint);
    }
    return itemsOf(node, key).flatMap((item) => this.read(item, key) ?? []);
  }

  private relatedOf(node: GraphNode): RelatedParty[] {
    return ROLES.flatMap((role) =>
      itemsOf(node, role).flatMap((item) => {
        const related = this.read(item, role === 'output' ? 'target' : 'assigner');
        if (related?.refinements.length)
          this.document.diagnostics.fault(item, `A refinement of ${quote(role)} cannot be checked.`);
        return related ? { role, id: related.id } : [];
      }),
    );
  }

  /**
   * The node that describes an item. A refinement written on a name inside one rule holds for that rule alone:
   * UIM refines `execute` differently in each, which JSON-LD would merge into one.
   */
  private nodeOf(item: Item): GraphNode | undefined {
    const id = idOf(item);
    if (id === undefined || item.node?.properties.size) return item.node;
    if (!this.definitions.has(id)) {
      const defines = (node: GraphNode): boolean =>
        isBlank(id) ||
        hasAny(node, [RDF_VALUE, 'source']) ||
        (this.document.tops.has(node) && hasAny(node, ['refinement']));
      this.definitions.set(id, this.document.descriptionsOf(id).find(defines));
    }
    return this.definitions.get(id) ?? item.node;
  }

  private read(item: Item, key: Key): Refinable | undefined {
    const node = this.nodeOf(item);
    if (node) return this.shared[key].get(node, () => this.readNode(node, key));
    this.document.diagnostics.spend(item, 1);
    const id = this.nameIn(item, key);
    return id === undefined
      ? undefined
      : { id, ...placed({ pointer: item.pointer, origin: item.origin }), refinements: [] };
  }

  private readNode(node: GraphNode, key: Key): Refinable | undefined {
    const { diagnostics } = this.document;
    checkKeys(this.document, node, PARTS[key]);
    const role = single(this.document, node, 'role');
    if (role && withoutOdrl(writtenName(role) ?? '') !== key)
      diagnostics.fault(role, `The role must be \`${key}\` here.`);

    const refinements = this.constraints.of(node, 'refinement');
    const id = key === 'action' ? this.actionIn(node) : this.memberIn(node, key);
    return id === undefined
      ? undefined
      : { id, ...placed({ pointer: node.pointer, origin: node.origin }), refinements };
  }

  private actionIn(node: GraphNode): string | undefined {
    const [named, other] = ACTION_NAMERS.flatMap((name) => itemsOf(node, name));
    if (other) this.document.diagnostics.fault(other, 'A refined action names one action, and this is a second.');
    if (named?.node) checkKeys(this.document, named.node, 'action');
    if (named?.node && hasAny(named.node, ['refinement', ...ACTION_NAMERS])) {
      this.document.diagnostics.fault(
        named,
        'An action is refined inside a refined action.',
        'Put all refinements on the outer one.',
      );
    }
    const item = named ?? (isBlank(node.id ?? '_:') ? undefined : node.idItem);
    if (!item) this.document.diagnostics.fault(node, 'The action is not named.', 'Name it in `rdf:value`.');
    return item && this.nameIn(item, 'action');
  }

  private memberIn(node: GraphNode, key: Key): string | undefined {
    const { diagnostics } = this.document;
    const source = single(this.document, node, 'source') ?? single(this.document, node, RDF_VALUE);
    const item = isBlank(node.id ?? '_:') ? source : node.idItem;
    if (item) return this.nameIn(item, key);
    if (node.properties.has('refinement')) {
      diagnostics.fault(node, 'A refined collection needs a `source`.', 'Name the collection that is refined.');
    } else if (key !== 'assigner') {
      diagnostics.warn(node, `This ${key} has no \`uid\`, so no request can match it.`);
    }
    return node.id ?? `_:${node.pointer}`;
  }

  private nameIn(item: Item, key: Key): string | undefined {
    return key === 'action' ? readTerm(this.document, item, key) : readId(this.document, item, key);
  }
}
