import {
  Type,
  type Static,
  type TArray,
  type TInteger,
  type TObject,
  type TSchema,
  type TString,
} from '@sinclair/typebox';
import { EnrolmentView } from '../agents/agents.dto.js';
import { AgentDutyView } from '../duties/duties.dto.js';
import { Choice, Moment } from '../../http/fields.js';
import { MoneySchema, Time } from '../../http/schemas.js';
import { RANGES, type RangeName } from './buckets.js';

const optional = true;

export class OverviewQuery {
  @Choice(Object.keys(RANGES), {
    optional,
    description: 'How far back from `to`; `day` by default. A month is 30 days.',
  })
  range?: RangeName;
  @Moment({ optional, description: 'Included. In place of `range`.' }) from?: number;
  @Moment({ optional, description: 'Not included. By default now.' }) to?: number;
}

const count = Type.Integer();
const calls = { allowed: count, denied: count };
const Bound = (description: string): TString => Type.String({ format: 'date-time', description });
const Charges = Type.Array(MoneySchema, { description: 'Less credits, so an amount can be negative. By currency.' });

const FirstFew = <Item extends TSchema>(
  item: Item,
  description: string,
): TObject<{ count: TInteger; items: TArray<Item> }> =>
  Type.Object({ count, items: Type.Array(item) }, { description });

export const Activity = Type.Object({
  from: Bound('The start of the first bucket. Every figure of the period is for whole buckets.'),
  to: Bound('The end of the last bucket, which may be still to come.'),
  bucket_seconds: count,
  uncounted_records: Type.Integer({
    description: 'Records of the period that the figures leave out. 0 unless the totals are catching up.',
  }),
  calls: Type.Object(calls),
  charges: Charges,
  buckets: Type.Array(Type.Object({ start: Time, ...calls, charges: Charges }), {
    description: 'Oldest first, empty ones included. Each lists every currency of the period.',
  }),
  denials: Type.Array(Type.Object({ code: Type.String(), reason: Type.String(), count }), {
    description: 'Commonest first.',
  }),
  busiest_agents: Type.Array(Type.Object({ agent_id: Type.String(), ...calls }), {
    description: 'The ten with the most calls.',
  }),
});
export type Activity = Static<typeof Activity>;

export const Overview = Type.Object({
  ...Activity.properties,
  overdue_duties: FirstFew(AgentDutyView, 'At present, whatever the period. The five that were due first.'),
  awaiting_approval: FirstFew(EnrolmentView, 'At present, whatever the period. The five that asked first.'),
  ledger: Type.Object({ size: count, latest_at: Time, origin: Type.String() }),
  setup: Type.Object({
    service_described: Type.Boolean(),
    intents: count,
    policies: count,
    agents: count,
    call_allowed: Type.Boolean({ description: 'Whether any call has ever been allowed.' }),
  }),
});
export type Overview = Static<typeof Overview>;
