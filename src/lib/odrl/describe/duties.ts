/** Duties as sentences: who must do what, by when, and what follows if they do not. */
import { conjuncts } from '../evaluate/constraint.js';
import { type Deadline, type DutyShape, shapeOf } from '../evaluate/duty-shape.js';
import type { Duty, Price, Rule } from '../model.js';
import { MET_BY_AUTHORITY } from '../vocabulary.js';
import { conditions } from './conditions.js';
import { agents, type Names, parties } from './names.js';
import { capitalised, counted, duration, every, joined, MOST_ITEMS, number, valueInWords } from './words.js';

/** What makes a duty owed. */
export type Occasion = 'call' | 'signing' | 'default' | 'breach';

const OPENINGS: Record<Exclude<Occasion, 'call'>, string> = {
  signing: '',
  default: 'If that is not done in time, ',
  breach: 'After any attempt to do so, ',
};

/** The authority does or checks these on each call, so they are never owed. */
const AT_EACH_CALL = new Set([...MET_BY_AUTHORITY, 'signPayload']);

export const amountOf = ({ amount, currency }: Price): string => `${number(amount)} ${currency}`;

/** The sentences for a rule's duties, each followed by those for its consequences. */
export function* dutySentences(
  duties: readonly Duty[],
  owner: Rule,
  occasion: Occasion,
  names: Names,
): Generator<string> {
  for (const duty of duties.slice(0, MOST_ITEMS)) yield* sentencesFor(duty, owner, occasion, names);
  if (duties.length > MOST_ITEMS)
    yield `The document adds ${counted(duties.length - MOST_ITEMS, 'further requirement')} to this.`;
}

export function* sentencesFor(
  duty: Duty,
  owner: Rule | undefined,
  occasion: Occasion,
  names: Names,
): Generator<string> {
  const shape = shapeOf(duty);
  const clauses = [
    `${openingOf(duty, shape, occasion)}${debtorOf(duty, owner, occasion)} ${occasion === 'default' ? 'must also' : 'must'} ${taskOf(duty, shape, occasion, names)}`,
    shape.manner.length && `where ${conditions(shape.manner, 'duty')}`,
    shape.every !== undefined && `and again ${every(shape.every, 'each')}`,
    shape.deadline && deadlineOf(shape.deadline, occasion),
    shape.conditions.length && `if ${conditions(shape.conditions, 'duty')}`,
  ];
  yield `${capitalised(clauses.filter(Boolean).join(', '))}.`;
  yield* dutySentences(duty.consequences, duty, 'default', names);
}

function openingOf({ actions, price }: Duty, { deadline, afterUse }: DutyShape, occasion: Occasion): string {
  if (occasion !== 'call') return OPENINGS[occasion];
  if (price || actions.every(({ id }) => AT_EACH_CALL.has(id))) return 'For this, ';
  return deadline || afterUse ? 'After doing so, ' : 'Before doing so, ';
}

/** Only a permission's own duty can fall to another party. Any other binds just the agents that it names. */
function debtorOf(duty: Duty, owner: Rule | undefined, occasion: Occasion): string {
  if (!owner) return agents('Each', duty);
  const named = parties(duty.assignees, 'duty');
  if (!named || occasion === 'default' || named === parties(owner.assignees, 'duty')) return 'the agent';
  return occasion === 'call' && !duty.topLevel ? named : agents('an', duty);
}

function taskOf(duty: Duty, { timing }: DutyShape, occasion: Occasion, names: Names): string {
  const actions = duty.actions.map((action) => ({
    ...action,
    refinements: conjuncts(action.refinements).filter((refinement) => !timing.has(refinement)),
  }));
  const { price } = duty;
  if (!price) return names.acts({ ...duty, actions });
  const often = price.interval === undefined ? (occasion === 'call' ? 'a call' : 'once') : every(price.interval);
  const payment = `${amountOf(price)} ${often}`;
  const hasDetails = duty.related ?? actions.some(({ refinements }) => refinements.length);
  return hasDetails ? `${names.acts({ ...duty, actions })}, at ${payment}` : `pay ${payment}`;
}

function deadlineOf({ at, within }: Deadline, occasion: Occasion): string {
  const start = occasion === 'signing' ? ' of signing' : '';
  const ends = within.slice(0, MOST_ITEMS).map((iso) => `within ${duration(iso)}${start}`);
  if (at !== undefined) ends.push(`before ${valueInWords({ type: 'time', from: at, until: at + 1 })}`);
  return joined(ends, 'and');
}
