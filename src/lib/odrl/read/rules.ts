/** Reads one document's rules, and gives each the values that its policy shares. */
import { quote } from '../../json/parse.js';
import type { Duty, Permission, Prohibition, Refinable, Rule } from '../model.js';
import { isIri, words } from '../vocabulary.js';
import { Constraints } from './constraints.js';
import type { Document } from './document.js';
import { itemsOf, typesOf, type GraphNode } from './graph.js';
import { checkKeys } from './keys.js';
import { shorthandConstraints, withPrice } from './price.js';
import { Refinables, type Subjects } from './refinables.js';
import { placed, suggestion } from './diagnostics.js';
import { Shared } from './diagnostics.js';

const RULE_TYPES = { permission: 'Permission', prohibition: 'Prohibition', duty: 'Duty' };
const SYNONYMOUS_TYPES: Record<Rule['kind'], string[]> = {
  permission: ['Rule'],
  prohibition: ['Rule'],
  duty: words('Rule Obligation'),
};

/** What a policy and its ancestors state once for all their rules. */
export interface Common extends Subjects {
  /** UIM's top-level `duty`. */
  duties: Duty[];
  /** The size of each of the two, for the limit on parts. */
  subjectParts: number;
  dutyParts: number;
}

/** Keeps order, and drops a name that is given again without refinements. */
export function distinct(refinables: Refinable[]): Refinable[] {
  const seen = new Set<unknown>();
  return refinables.filter((refinable) => {
    const key = refinable.refinements.length ? refinable : refinable.id;
    return !seen.has(key) && seen.add(key);
  });
}

export class Rules {
  readonly refinables: Refinables;
  private readonly constraints: Constraints;
  private readonly duties: Shared<Duty>;

  constructor(private readonly document: Document) {
    this.constraints = new Constraints(document);
    this.refinables = new Refinables(document, this.constraints);
    this.duties = new Shared(document.diagnostics);
  }

  /** The rules under a key. One that is listed twice counts once, so a duty is not charged twice. */
  nodesOf(holder: GraphNode, key: string): GraphNode[] {
    return [...new Set(itemsOf(holder, key).flatMap((item) => this.document.resolve(item, key) ?? []))];
  }

  permission(node: GraphNode, common: Common): Permission {
    const base = this.base(node, 'permission', common);
    this.document.diagnostics.spend(node, common.dutyParts);
    return { kind: 'permission', ...base, duties: [...new Set([...this.dutiesOf(node, 'duty'), ...common.duties])] };
  }

  prohibition(node: GraphNode, common: Common): Prohibition {
    return { kind: 'prohibition', ...this.base(node, 'prohibition', common), remedies: this.dutiesOf(node, 'remedy') };
  }

  obligation(node: GraphNode, common: Common): Duty {
    return this.duty(node, common);
  }

  dutiesOf(holder: GraphNode, key: 'duty' | 'remedy' | 'consequence'): Duty[] {
    return this.nodesOf(holder, key).flatMap((node) => {
      const consequence = node.properties.get('consequence');
      if (key === 'duty' || !consequence?.items.length) return this.duties.get(node, () => this.duty(node));
      this.document.diagnostics.fault(consequence, `A ${key} cannot have a consequence of its own.`);
      return [];
    });
  }

  private duty(node: GraphNode, common?: Common): Duty {
    const base = this.base(node, 'duty', common);
    const constraints = [...base.constraints, ...shorthandConstraints(this.document, node, base.actions)];
    const consequences = this.dutiesOf(node, 'consequence');
    return withPrice({ kind: 'duty', ...base, constraints, consequences }, node, this.document.diagnostics);
  }

  private base(node: GraphNode, kind: Rule['kind'], common?: Common): Omit<Permission, 'kind' | 'duties'> {
    const { diagnostics } = this.document;
    checkKeys(this.document, node, kind);
    this.checkTypes(node, kind);
    diagnostics.spend(node, 1 + (common?.subjectParts ?? 0));
    if (!itemsOf(node, 'action').length && !common?.actions.length && !(common && diagnostics.lacksParent)) {
      diagnostics.fault(node, `The ${kind} has no \`action\`.`, 'Name one, such as `execute`.');
    }
    const own = this.refinables.subjectsOf(node);
    const related = own.related.concat(common?.related ?? []);
    return {
      actions: this.union(node, 'action', own.actions, common?.actions),
      targets: this.union(node, 'target', own.targets, common?.targets),
      assignees: this.union(node, 'assignee', own.assignees, common?.assignees),
      assigners: this.union(node, 'assigner', own.assigners, common?.assigners),
      constraints: this.constraints.of(node, 'constraint'),
      ...placed(node),
      ...(related.length > 0 && { related }),
    };
  }

  /** ODRL copies a policy's values into its rules. It never lets a rule's own replace them. */
  private union(node: GraphNode, key: string, own: Refinable[], common: Refinable[] = []): Refinable[] {
    if (!own.length) return common;
    const all = distinct([...own, ...common]);
    if (common.length && key !== 'assigner' && all.length > distinct(own).length) {
      const message = `The policy also gives \`${key}\`, so this rule covers both its own and the policy's.`;
      this.document.diagnostics.warn(
        node.properties.get(key) ?? node,
        message,
        'To keep them apart, give it on rules only.',
      );
    }
    return all;
  }

  private checkTypes(node: GraphNode, kind: Rule['kind']): void {
    const expected = RULE_TYPES[kind];
    for (const { name, location } of typesOf(node)) {
      if (name === expected || SYNONYMOUS_TYPES[kind].includes(name)) continue;
      const message = `This rule stands where a ${kind} belongs, but its type is ${quote(name)}.`;
      if (isIri(name))
        this.document.diagnostics.warn(
          location,
          `The type ${quote(name)} is not ODRL's. The rule is read as a ${kind}.`,
        );
      else
        this.document.diagnostics.fault(
          location,
          message,
          suggestion(name, [expected]) ?? 'Move the rule, or change its type.',
        );
    }
  }
}
