/** What a new version takes over from the earlier ones, as data for its record and as sentences for its author. */
import { amountOf } from '../../../lib/odrl/describe/duties.js';
import { Names, parties } from '../../../lib/odrl/describe/names.js';
import { capitalised, counted, every, listInWords, spelt } from '../../../lib/odrl/describe/words.js';
import type { Target } from '../../terms/call.js';
import { idUnder, type Lineage, type StorageKey } from '../../terms/lineage.js';
import type { Terms } from '../../terms/terms.js';
import { DAY } from '../../../lib/time.js';
import { usualLengthOf } from '../../terms/windows.js';
import { windowInWords } from '../../terms/describe.js';
import { type Item, itemsOf } from './items.js';
import type { Cluster } from './clusters.js';
import { assignKeys } from './keys.js';
import { Matcher } from './matcher.js';

export interface Continuity {
  lineage: Lineage;
  carried_over: string[];
  starts_afresh: string[];
  /** Each needs asking only if some agent has one of those counters, or may yet have. */
  doubts: { message: string; pointer: string; counterIds: string[]; about: 'fee' | 'allowance' | 'rate' }[];
}

const MOST_SENTENCES = 100;

/**
 * `terms` are compiled as a first version. `earlier` gives the versions before it, from the latest back, and is read
 * only while some item has found nothing to continue.
 */
export async function continuityOf(
  terms: Terms,
  version: number,
  earlier: AsyncIterable<Terms> | Iterable<Terms>,
  targets: readonly Target[],
): Promise<Continuity> {
  const items = itemsOf(terms, targets);
  const matcher = new Matcher(items);
  if (items.length) {
    for await (const one of earlier) {
      matcher.match(itemsOf(one, targets));
      if (matcher.isDone) break;
    }
  }
  const { lineage, goingOn } = assignKeys(items, matcher, version);
  const names = new Names(terms.policy);
  const told = version > 1 ? items : [];
  const absorbed = matcher.absorbed
    .slice(0, MOST_SENTENCES)
    .map(
      ({ dropped, heir }) =>
        `For agents that were under ${nameOf(dropped, names)}, ${nameOf(heir, names)} starts afresh: ${AFRESH[heir.kind]}.`,
    );
  return {
    lineage,
    carried_over: sentences(
      told.filter((item) => goingOn.has(item)),
      (item) => `${capitalised(nameOf(item, names))} goes on: ${GOES_ON[item.kind]}.`,
    ),
    starts_afresh: [
      ...sentences(
        told.filter((item) => !goingOn.has(item)),
        (item) => `${capitalised(nameOf(item, names))} starts afresh: ${AFRESH[item.kind]}.`,
      ),
      ...absorbed,
    ],
    doubts: matcher.doubts.map((doubt) => doubtInWords(doubt, names)),
  };
}

const GOES_ON = {
  count: 'what an agent has used still counts',
  fee: 'what an agent has paid for is not charged again',
  duty: 'what an agent has done or owes stays so',
};

const AFRESH = {
  count: 'earlier calls do not count towards it',
  fee: 'each agent pays it on its first call under this version',
  duty: 'nothing that an agent did earlier meets it',
};

function sentences(items: readonly Item[], say: (item: Item) => string): string[] {
  const said = new Set<string>();
  for (const [told, item] of items.entries()) {
    if (said.size === MOST_SENTENCES) return [...said, `The same goes for ${counted(items.length - told, 'other')}.`];
    said.add(say(item));
  }
  return [...said];
}

function nameOf(item: Item, names: Names): string {
  const { rule, count } = item;
  const listed = count
    ? rule.targets.filter(({ id }) => id === count.slot.target)
    : rule.kind === 'duty'
      ? []
      : rule.targets;
  const on = listed.length ? ` on ${listInWords(listed, 'and', ({ id }) => names.target(id))}` : '';
  return `the ${nounOf(item)}${on}${item.parties.length ? ` for ${parties(rule.assignees, rule.kind)}` : ''}`;
}

function nounOf({ count, duty }: Item): string {
  if (duty?.step.type === 'price' && duty.duty.price) {
    const { price } = duty.duty;
    const interval = duty.step.fee?.interval?.iso;
    return interval === undefined
      ? `one-time fee of ${amountOf(price)}`
      : `fee of ${amountOf(price)} ${every(interval)}`;
  }
  if (!count) return `duty to ${duty?.step.type === 'tracked' ? spelt(duty.step.template.action) : ''}`;
  const { measure } = count.slot;
  if (measure === 'last') return 'wait between calls';
  if (measure === 'metered') return 'total time of use';
  const bound = count.counting.boundOn(measure);
  const window = windowInWords(measure);
  if (count.isTier) return `count of calls ${window} for the tiers`;
  return bound === Infinity ? `count of calls ${window}` : `limit of ${counted(bound, 'call')} ${window}`;
}

/** Every id under which some agent could hold it, as long as the agent is at most one of its assignees, or all. */
function counterIdsOf(key: StorageKey): string[] {
  const assignees = typeof key === 'string' ? [] : key[2];
  return [[], assignees, ...assignees.map((one) => [one])].map((parties) => idUnder(key, parties));
}

function doubtInWords({ earlier, later }: Cluster, names: Names): Continuity['doubts'][number] {
  const list = (items: Item[]): string =>
    listInWords([...new Set(items.slice(0, MOST_SENTENCES).map((item) => nameOf(item, names)))], 'and', String);
  const [first] = later as [Item];
  return {
    pointer: first.rule.inheritedFrom === undefined ? (first.duty?.duty ?? first.rule).pointer : '/inheritFrom',
    message:
      `${capitalised(list(earlier))} would become ${list(later)}, ` +
      `and there is no telling how what agents have ${first.kind === 'fee' ? 'paid' : 'used'} carries over.`,
    about: first.count ? (usualLengthOf(first.count.slot.measure) < DAY ? 'rate' : 'allowance') : 'fee',
    counterIds: [...new Set(earlier.flatMap(({ storedKey }) => counterIdsOf(storedKey)))],
  };
}
