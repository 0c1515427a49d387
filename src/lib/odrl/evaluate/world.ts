/** A request in a supplied world. Nothing is stored here, so counts and elapsed times are facts like any other. */
import type { Policy } from '../model.js';
import { runtimeOffset } from './calendar.js';
import { type EvaluationContext, type Facts, reachable, readFacts, type Subject } from './facts.js';
import { timeOf } from './order.js';
import type { Act, World } from './schemas.js';

type Links = ReadonlyMap<string, readonly string[]>;

const memberOf = ({ member }: { member: string }): string => member;

const NO_LINKS: Links = new Map();

function linksOf<Link extends { of: string }>(links: Link[] | undefined, from: (link: Link) => string): Links {
  if (!links?.length) return NO_LINKS;
  return new Map(Array.from(Map.groupBy(links, from), ([name, group]) => [name, group.map(({ of }) => of)]));
}

const ownMember = <T>(record: Record<string, T> | undefined, key: string | undefined): T | undefined =>
  record && key !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;

let lastRead = { text: '', instant: NaN };

/** NaN when the text is no time. Requests come in runs with one time, so the last is kept. */
export function instantOf(text: string): number {
  if (text !== lastRead.text) lastRead = { text, instant: timeOf(text)?.from ?? NaN };
  return lastRead.instant;
}

export class WorldContext implements EvaluationContext {
  readonly parties: readonly string[];
  /** The asset, and every collection that it is in. */
  readonly assets: readonly string[];
  private request?: Facts;
  private party?: Facts;
  private asset?: Facts;
  private types?: Links;
  private acts?: WorldContext[];
  private states?: ReadonlyMap<string, string>;

  constructor(
    private readonly policy: Policy,
    private readonly world: Partial<World>,
    readonly act: Omit<Act, 'at'>,
    readonly now: number,
    private readonly memberships = linksOf(world.memberships, memberOf),
  ) {
    this.parties = act.party === undefined ? [] : this.wholesOf(act.party);
    this.assets = act.target === undefined ? [] : this.wholesOf(act.target);
  }

  /** As on a live call: a party's attributes come before the context, which cannot speak for the party. */
  fact(subject: Subject, operand: string): unknown {
    const { world, act } = this;
    const fact = world.attributes && this.attributesOf(subject).get(operand);
    return subject === 'party' ? fact : (fact ?? (this.request ??= readFacts(act.context)).get(operand));
  }

  private attributesOf(subject: Subject): Facts {
    const { world, act } = this;
    return subject === 'asset'
      ? (this.asset ??= readFacts(ownMember(world.attributes, act.target)))
      : (this.party ??= readFacts(ownMember(world.attributes, act.party)));
  }

  offsetOf(timeZone: string): number {
    return runtimeOffset(timeZone, this.now);
  }

  reference(name: string): unknown {
    return ownMember(this.world.references, name);
  }

  wholesOf(part: string): readonly string[] {
    return reachable([part], this.policy.memberships, this.memberships);
  }

  classesOf(instance: string): readonly string[] {
    return reachable([instance], (this.types ??= linksOf(this.world.types, (link) => link.instance)));
  }

  /** The acts done so far, each with an evaluation context of its own. */
  get performed(): readonly WorldContext[] {
    return (this.acts ??= (this.world.performed ?? [])
      .map((act) => new WorldContext(this.policy, this.world, act, instantOf(act.at), this.memberships))
      .filter(({ now }) => now <= this.now));
  }

  stateOf(duty: string): string | undefined {
    return (this.states ??= new Map(this.world.duties?.map((given) => [given.duty, given.state]))).get(duty);
  }
}
