/** Actions, targets and parties as a reader would call them. */
import type { Constraint, Policy, Refinable, Rule, Term } from '../model.js';
import { isBlank } from '../read/diagnostics.js';
import { EVERYONE, words } from '../vocabulary.js';
import { conditions } from './conditions.js';
import { listInWords, spelt, verbatim } from './words.js';

const INTENT_NAME = /^[\w.-]+:([\w-]+):v[\d.]+$|\/uim\/execute\/([^/]+)$/;

/** The actions whose names are not verbs that the target can follow. */
const VERBS = new Map([
  ['execute', 'call'],
  ['attribute', 'give credit to'],
  ['compensate', 'pay for'],
  ['obtainConsent', 'obtain consent for the use of'],
  ['inform', 'give notice of its use of'],
  ['reviewPolicy', 'review the terms of'],
  ['acceptTracking', 'accept tracking of its use of'],
  ['logUsage', 'accept logging of its use of'],
  ['signPayload', 'sign'],
  ['exceedRateLimit', 'exceed the rate limits of'],
  ['derive', 'derive new works from'],
  ['delete', 'delete its copies of'],
  ['give', 'give away'],
  ['grantUse', 'let others use'],
  ['nextPolicy', 'pass on the terms of'],
  ['ensureExclusivity', 'ensure exclusive use of'],
  ['concurrentUse', 'make concurrent use of'],
  ['textToSpeech', 'read aloud'],
]);

/** Actions whose object is what the service returns, not the service itself. */
const ON_RESULTS = new Set(
  words(`aggregate analyze annotate anonymize archive delete derive display distribute extract give index modify print
    reproduce sell textToSpeech transform translate watermark`),
);

/** Words the parts of one policy's rules. */
export class Names {
  /** The one target that bears each short name; null where several do. */
  private readonly bearers = new Map<string, string | null>();

  constructor({ permissions, prohibitions }: Policy) {
    // Rules can share the policy's own list of targets, which is then read once.
    for (const targets of new Set([...permissions, ...prohibitions].map((rule) => rule.targets))) {
      for (const { id } of targets) {
        const name = shortName(id);
        this.bearers.set(name, this.bearers.has(name) && this.bearers.get(name) !== id ? null : id);
      }
    }
  }

  /** What a rule is about, as in "call search and lookup". */
  acts({ kind, actions, targets, related = [] }: Rule): string {
    const conjunction = kind === 'prohibition' ? 'or' : 'and';
    const named = listInWords(
      targets,
      conjunction,
      ({ id, refinements }) => this.target(id) + refined(refinements, kind, 'its'),
    );
    const objectOf = (action: Term): string => {
      if (action === 'signPayload') return 'each request';
      return named || (ON_RESULTS.has(action) ? 'the results' : 'the service');
    };
    const [first] = actions;
    const shareObject = actions.every(
      ({ id, refinements }) =>
        !refinements.length && !verbOf(id).includes(' ') && objectOf(id) === objectOf(first?.id ?? id),
    );
    const deeds =
      first && shareObject
        ? `${listInWords(actions, conjunction, ({ id }) => verbOf(id))} ${objectOf(first.id)}`
        : listInWords(
            actions,
            conjunction,
            ({ id, refinements }) => `${verbOf(id)} ${objectOf(id)}${refined(refinements, kind)}`,
          );
    const roles = listInWords(related, 'and', ({ role, id }) => `the ${spelt(role)} is ${verbatim(id)}`);
    return roles ? `${deeds} (${roles})` : deeds;
  }

  /** An intent goes by its short name, unless another target of the policy has the same. */
  target(id: string): string {
    if (id.endsWith('/api/intents')) return `the intents at ${verbatim(id)}`;
    return nameOf(this.bearers.get(shortName(id)) === id ? shortName(id) : id);
  }
}

function nameOf(id: string): string {
  if (id === EVERYONE) return 'the public';
  return isBlank(id) ? 'something that the document leaves unnamed' : verbatim(id);
}

function shortName(id: string): string {
  const match = INTENT_NAME.exec(id);
  return match?.[1] ?? match?.[2] ?? id;
}

const refined = (refinements: readonly Constraint[], kind: Rule['kind'], owner?: string): string =>
  refinements.length ? ` (where ${conditions(refinements, kind, owner)})` : '';

const verbOf = (action: Term): string =>
  VERBS.get(action) ?? (/^[a-z]+$/.test(action) ? action : `perform "${spelt(action)}" on`);

export const parties = (members: readonly Refinable[], kind: Rule['kind'], conjunction: 'and' | 'or' = 'or'): string =>
  listInWords(members, conjunction, ({ id, refinements }) => nameOf(id) + refined(refinements, kind, 'its'));

/** "Each agent", narrowed to a rule's assignees. */
export const agents = (quantifier: 'Each' | 'No' | 'an', { kind, assignees }: Rule): string =>
  `${quantifier} agent${assignees.length ? ` that is or belongs to ${parties(assignees, kind)}` : ''}`;
