/** Joins a policy and its ancestors into the model, in the order of the Recommendation's sections 2.7 and 2.9. */
import { quote } from '../../json/parse.js';
import type { Policy, Rule } from '../model.js';
import { type Diagnostics, figure, placed } from './diagnostics.js';
import type { Document } from './document.js';
import { type GraphNode, itemsOf } from './graph.js';
import { checkHeader, readClass, readConflict } from './header.js';
import { MAX_RULES } from './limits.js';
import type { Generation } from './lineage.js';
import { checkParties, handDownParties } from './parties.js';
import { type Common, distinct, Rules } from './rules.js';
import { checkDescriptions, linkedTo, Statements } from './statements.js';

const RULE_KEYS = ['permission', 'prohibition', 'obligation'] as const;

type Source = Generation & { rules: Rules };

function commonOf(sources: Source[], diagnostics: Diagnostics): Common {
  const start = diagnostics.parts;
  const subjects = sources.map(({ rules, node }) => rules.refinables.subjectsOf(node));
  const linked = (key: string): Common['targets'] =>
    sources.flatMap(({ document, node }) => linkedTo(document, node, key));
  const [targets, assignees, assigners] = [linked('hasPolicy'), linked('assigneeOf'), linked('assignerOf')];
  diagnostics.spend({ pointer: '' }, targets.length + assignees.length + assigners.length);
  const beforeDuties = diagnostics.parts;
  const duties = sources.flatMap(({ rules, node }) => rules.dutiesOf(node, 'duty'));
  for (const duty of duties) duty.topLevel = true;
  return {
    actions: distinct(subjects.flatMap((some) => some.actions)),
    targets: distinct(subjects.flatMap((some) => some.targets).concat(targets)),
    assignees: distinct(subjects.flatMap((some) => some.assignees).concat(assignees)),
    assigners: distinct(subjects.flatMap((some) => some.assigners).concat(assigners)),
    related: subjects.flatMap((some) => some.related),
    duties,
    subjectParts: beforeDuties - start,
    dutyParts: diagnostics.parts - beforeDuties,
  };
}

function checkRuleCount({ node, document: { diagnostics } }: Generation, generations: Generation[]): void {
  const countOf = (key: string): number =>
    generations.reduce((sum, source) => sum + itemsOf(source.node, key).length, 0);
  const count = RULE_KEYS.reduce((sum, key) => sum + countOf(key), 0);
  if (count > MAX_RULES) diagnostics.halt(node, `The policy has more than ${figure(MAX_RULES)} rules.`, 'Split it.');
  if (diagnostics.lacksParent) return;
  if (count === 0)
    diagnostics.fault(node, 'The policy has no rules.', 'Give it a `permission`, a `prohibition` or an `obligation`.');
  const duty = generations.flatMap((source) => itemsOf(source.node, 'duty'))[0];
  if (duty && !countOf('permission')) {
    diagnostics.fault(
      duty,
      'A top-level `duty` belongs to every permission, and there is none.',
      'Make it an `obligation`.',
    );
  }
}

function checkRules(policy: Policy, nodes: Map<Rule, GraphNode>, diagnostics: Diagnostics): void {
  const uids = new Set<string>();
  for (const [rule, node] of nodes) {
    checkParties(rule, policy.class, node, diagnostics);
    if (rule.uid === undefined) continue;
    if (uids.has(rule.uid)) diagnostics.fault(node, `Two rules have the uid ${quote(rule.uid)}.`, 'Give each its own.');
    uids.add(rule.uid);
  }
  // Where no rule has a target, the author plainly means all assets.
  const rules = [...nodes].filter(([rule]) => rule.kind !== 'duty');
  if (!rules.some(([rule]) => rule.targets.length)) return;
  for (const [rule, node] of rules) {
    if (rule.targets.length) continue;
    diagnostics.warn(
      node,
      `This ${rule.kind} has no \`target\`, though other rules do, so it covers every asset.`,
      'Name its targets, or `<issuer>/api/intents` for all.',
    );
  }
}

export function assemble(main: Generation, generations: Generation[]): Policy {
  const { diagnostics } = main.document;
  const readers = new Map<Document, Rules>();
  const sources = generations.map(({ document, node }): Source => {
    return { document, node, rules: readers.getOrInsertComputed(document, () => new Rules(document)) };
  });
  generations.forEach(checkHeader);
  checkRuleCount(main, generations);

  const common = commonOf(sources, diagnostics);
  const nodes = new Map<Rule, GraphNode>();
  const read = <Kind extends Rule>(key: string, ruleOf: (rules: Rules, node: GraphNode) => Kind): Kind[] =>
    sources.flatMap(({ rules, node: holder }) =>
      rules.nodesOf(holder, key).map((node) => {
        const rule = ruleOf(rules, node);
        nodes.set(rule, node);
        return rule;
      }),
    );
  const statements = new Statements(diagnostics);
  const { uid } = placed(main.node);
  const policy: Policy = {
    ...(uid !== undefined && { uid }),
    class: readClass(main),
    conflict: readConflict(main, generations),
    permissions: read('permission', (rules, node) => rules.permission(node, common)),
    prohibitions: read('prohibition', (rules, node) => rules.prohibition(node, common)),
    obligations: read('obligation', (rules, node) => rules.obligation(node, common)),
    memberships: statements.memberships,
    actionParents: statements.actionParents,
  };
  for (const document of readers.keys()) statements.gather(document);
  statements.check(policy);
  checkRules(policy, nodes, diagnostics);

  // A fault leaves parts unread, and those must not be reported as unused.
  for (const document of readers.keys()) if (!diagnostics.faults.length) document.checkAllRead();
  for (const document of readers.keys()) if (!diagnostics.faults.length) checkDescriptions(document);
  if (!diagnostics.faults.length) handDownParties([...nodes.keys()], diagnostics);
  return policy;
}
