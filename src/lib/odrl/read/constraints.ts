import { quote } from '../../json/parse.js';
import type { Constraint, LogicalConstraint } from '../model.js';
import { readComparison } from './comparison.js';
import type { Document } from './document.js';
import { itemsOf, type GraphNode, type Item } from './graph.js';
import { checkKeys, LOGICAL_OPERANDS } from './keys.js';
import { MAX_NESTING } from './limits.js';
import { quotedList, placed, type SourceLocation } from './diagnostics.js';
import { Shared } from './diagnostics.js';

function inSequence(member: Constraint, at: number, members: readonly Constraint[]): Constraint {
  const isDelay = member.kind === 'comparison' && member.leftOperand === 'delayPeriod';
  return isDelay && at > 0 ? { ...member, follows: members[at - 1] } : member;
}

/** Reads one document's constraints. */
export class Constraints {
  private readonly shared: Shared<Constraint | undefined>;
  /** The logical constraints being read, outermost first. */
  private readonly open = new Set<GraphNode>();
  private readonly heights = new Map<Constraint, number>();

  constructor(private readonly document: Document) {
    this.shared = new Shared(document.diagnostics);
  }

  of(node: GraphNode, key: string): Constraint[] {
    return itemsOf(node, key).flatMap((item) => this.read(item) ?? []);
  }

  private read(item: Item): Constraint | undefined {
    const { diagnostics } = this.document;
    const node = this.document.resolve(item, 'constraint');
    if (!node) return undefined;
    if (this.open.has(node)) {
      diagnostics.fault(item, `The constraint ${quote(node.id ?? '')} contains itself.`, 'Break the cycle.');
      return undefined;
    }
    return this.shared.get(node, () => {
      const [kind, ...others] = LOGICAL_OPERANDS.filter((name) => node.properties.has(name));
      if (kind && others.length) {
        diagnostics.fault(
          node,
          `A logical constraint has one operand, and this has ${quotedList([kind, ...others])}.`,
          'Nest them.',
        );
      }
      if (kind) return this.readLogical(node, kind);
      diagnostics.spend(node, itemsOf(node, 'rightOperand').length);
      return readComparison(this.document, node);
    });
  }

  private readLogical(node: GraphNode, kind: LogicalConstraint['kind']): LogicalConstraint {
    const { diagnostics } = this.document;
    checkKeys(this.document, node, 'logical constraint');
    this.checkNesting(node, this.open.add(node).size);
    const members = this.of(node, kind);
    this.open.delete(node);

    const list = node.properties.get(kind) ?? node;
    if (!itemsOf(node, kind).length)
      diagnostics.fault(list, `${quote(kind)} has no constraints in it.`, 'Add some, or remove it.');
    if (new Set(members).size < members.length) diagnostics.fault(list, `${quote(kind)} names one constraint twice.`);

    const constraint = { kind, ...placed(node), members: kind === 'andSequence' ? members.map(inSequence) : members };
    // A member that was read before is not descended into again, so its height is looked up.
    const height = 1 + members.reduce((most, member) => Math.max(most, this.heights.get(member) ?? 0), 0);
    this.checkNesting(node, height);
    this.heights.set(constraint, height);
    return constraint;
  }

  private checkNesting(location: SourceLocation, levels: number): void {
    if (levels <= MAX_NESTING) return;
    this.document.diagnostics.halt(
      location,
      `Logical constraints are nested more than ${MAX_NESTING} deep.`,
      'Flatten them.',
    );
  }
}
