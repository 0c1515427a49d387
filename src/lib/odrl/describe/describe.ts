import { canGrant } from '../evaluate/compile.js';
import { shapeOf } from '../evaluate/duty-shape.js';
import type { ConflictStrategy, Duty, Policy, Rule } from '../model.js';
import { sentencesFor } from './duties.js';
import { Names, parties } from './names.js';
import { permissionSentences, prohibitionSentences } from './rules.js';
import { counted, listInWords, spelt, verbatim } from './words.js';

/** For each kind of rule, so that a flood of permissions cannot hide the prohibitions. */
const MOST_SENTENCES = 100;

/** A rule on one of these reaches every call, or none by design. */
const ALWAYS_SEEN = new Set(['execute', 'use', 'exceedRateLimit']);

const CONFLICTS: Record<ConflictStrategy, string> = {
  perm: 'Where a permission and a prohibition both apply, the permission wins.',
  prohibit: 'Where a permission and a prohibition both apply, the prohibition wins.',
  invalid: 'A call to which both a permission and a prohibition apply is denied.',
};

const WHICH_PERMISSION =
  'Where several permissions allow a call, it is counted and charged under a free one if it can be, and otherwise under the first.';

const IN_DEFAULT = "While a duty is overdue, or a breach is not made good, all the agent's calls are denied.";

/** The policy in sentences that its owner can sign off. */
export function describePolicy(policy: Policy): string[] {
  const { permissions, prohibitions, obligations } = policy;
  const names = new Names(policy);
  const rules = [...permissions, ...prohibitions];
  const all = [...rules, ...obligations];
  return [
    ...grantsNothing(policy),
    ...section(permissions, 'permission', (rule) => permissionSentences(rule, names)),
    ...section(prohibitions, 'prohibition', (rule) => prohibitionSentences(rule, names)),
    ...section(obligations, 'obligation', (duty) => sentencesFor(duty, undefined, 'signing', names)),
    ...(permissions.length && prohibitions.length ? [CONFLICTS[policy.conflict]] : []),
    ...interplay(policy),
    ...unseenActions(rules),
    ...links([...policy.actionParents], ([action, parent]) => `${spelt(action)} is a kind of ${spelt(parent)}`),
    ...links(
      [...policy.memberships],
      ([member, wholes]) => `${verbatim(member)} belongs to ${listInWords(wholes, 'and', verbatim)}`,
    ),
    ...origins(all),
  ];
}

function grantsNothing(policy: Policy): string[] {
  if (!canGrant(policy))
    return [
      `This is ${policy.class === 'Request' ? 'a request' : 'an assertion'}, so it allows no call, whatever follows.`,
    ];
  return policy.permissions.length ? [] : ['The policy has no permission, so it allows no call.'];
}

/** What follows from several rules together. */
function interplay({ permissions, prohibitions, obligations }: Policy): string[] {
  const duties = [...new Set(permissions.flatMap((permission) => permission.duties))];
  const isPriced = ({ price }: Duty): boolean => price !== undefined;
  const canBeMissed = (duty: Duty): boolean => !isPriced(duty) && shapeOf(duty).deadline !== undefined;
  const canBlock =
    [...duties, ...obligations].some(canBeMissed) ||
    obligations.some((duty) => shapeOf(duty).every !== undefined) ||
    prohibitions.some(({ remedies }) => remedies.length);
  return [
    ...(permissions.length > 1 && duties.some(isPriced) ? [WHICH_PERMISSION] : []),
    ...(canBlock ? [IN_DEFAULT] : []),
  ];
}

function section<R extends Rule>(rules: readonly R[], noun: string, say: (rule: R) => Iterable<string>): string[] {
  const sentences: string[] = [];
  for (const [told, rule] of rules.entries()) {
    if (sentences.length >= MOST_SENTENCES)
      return [...sentences, `The document has ${counted(rules.length - told, `more ${noun}`)}.`];
    sentences.push(...say(rule));
  }
  return sentences;
}

/** Each value once. Rules can share one long list, which is then read once too. */
function distinct<Item extends { id: string }>(lists: readonly (readonly Item[])[]): Item[] {
  return [...new Map([...new Set(lists)].flat().map((item) => [item.id, item])).values()];
}

function unseenActions(rules: readonly Rule[]): string[] {
  const unseen = distinct(rules.map(({ actions }) => actions)).filter(({ id }) => !ALWAYS_SEEN.has(id));
  if (!unseen.length) return [];
  return [
    `A rule on ${listInWords(unseen, 'or', ({ id }) => `"${spelt(id)}"`)} is enforced only on calls to an intent with that action. ` +
      'Beyond those, it is a term that the agent signs, and the authority cannot see it broken.',
  ];
}

const links = <Link>(declared: Link[], say: (link: Link) => string): string[] =>
  declared.length ? [`In these terms, ${listInWords(declared, 'and', say)}.`] : [];

function origins(rules: readonly Rule[]): string[] {
  const assigners = distinct(rules.map((rule) => rule.assigners));
  const parents = [...new Set(rules.flatMap(({ inheritedFrom }) => inheritedFrom ?? []))];
  return [
    ...(assigners.length ? [`The terms are set by ${parties(assigners, 'permission', 'and')}.`] : []),
    ...(parents.length ? [`The terms include the rules of ${listInWords(parents, 'and', verbatim)}.`] : []),
  ];
}
