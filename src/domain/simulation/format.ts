/** The cases file. Each `description` completes "must be", and so words the fault when a value does not fit. */
import { Type, type Static, type TObject, type TProperties, type TString, type TUnsafe } from '@sinclair/typebox';
import { TRUST_CHANNELS } from '../terms/call.js';
import { readValueAs } from '../../lib/odrl/values.js';
import { REFUSAL_BY_CODE } from '../../lib/refusal.js';
import { DAY } from '../../lib/time.js';

export const MOST_CALLS = 1_000_000;

export const TIME_FORM = 'a time, such as "2027-01-04T09:00:00Z"';

const Closed = <Members extends TProperties>(members: Members): TObject<Members> =>
  Type.Object(members, { additionalProperties: false, description: 'an object' });

const Matching = (pattern: string, description: string): TString => Type.String({ pattern, description });

const OneOf = <const Name extends string>(
  names: readonly Name[],
  description = `one of ${names.join(', ')}`,
): TUnsafe<Name> => Type.Unsafe<Name>(Matching(`^(${names.join('|')})$`, description));

const Text = Type.String({ minLength: 1, description: 'text' });
const Texts = Type.Array(Text, { description: 'a list of text' });
const Flag = Type.Boolean({ description: 'true or false' });
const Facts = Type.Record(Type.String(), Type.Unknown(), { description: 'an object' });

const AMOUNT = '\\d{1,18}(\\.\\d{1,18})? [A-Z]{3}$';
const Amount = Matching(`^${AMOUNT}`, 'an amount and its currency, such as "0.01 USD"');
const Balance = Matching(`^-?${AMOUNT}`, 'an amount and its currency, such as "0.05 USD"');
const Time = Type.String({ description: TIME_FORM });
const Length = Matching(
  '^P(?=.*\\d)(\\d{1,3}Y)?(\\d{1,4}M)?(\\d{1,4}W)?(\\d{1,5}D)?(T(?=\\d)(\\d{1,6}H)?(\\d{1,7}M)?(\\d{1,9}(\\.\\d{1,3})?S)?)?$',
  'an ISO 8601 duration, such as "PT1M" or "P7D"',
);

/** What a policy can see of an intent. */
const intentMembers = {
  intent_uid: Matching(
    '^[^\\s:]+:[^\\s:]+:v[\\d.]+$',
    'written namespace:name:version, such as "example.com:search:v1"',
  ),
  intent_name: Type.Optional(Text),
  action: Type.Optional(Text),
  part_of: Type.Optional(Texts),
  endpoint: Type.Optional(
    Type.Union([Text, Type.Object({ url: Text })], { description: 'a URL, or an object with a `url`' }),
  ),
};

const IntentSpec = Closed(intentMembers);
export type IntentSpec = Static<typeof IntentSpec>;

/** Whole intents, as a service publishes them, have more members. */
export const IntentList = Type.Array(Type.Object(intentMembers, { description: 'an intent' }), {
  description: 'a list of intents',
});

const Agent = Closed({
  id: Type.Optional(Text),
  groups: Type.Optional(Texts),
  attributes: Type.Optional(Facts),
  purpose: Type.Optional(Text),
  billing: Type.Optional(Flag),
  credit_limit: Type.Optional(Amount),
});
export type AgentSpec = Static<typeof Agent>;

const Expectation = Closed({
  allowed: Type.Optional(Flag),
  code: Type.Optional(OneOf(Object.keys(REFUSAL_BY_CODE), 'the code of a refusal, such as "UIM-POL-002"')),
  charges: Type.Optional(Type.Array(Amount, { description: 'a list of amounts, such as ["0.01 USD"]' })),
  balance: Type.Optional(Balance),
  owes: Type.Optional(Texts),
  violated: Type.Optional(Texts),
});
export type Expectation = Static<typeof Expectation>;

/** The members that go only with `call`. */
export const callMembers = {
  repeat: Type.Optional(
    Type.Integer({ minimum: 1, maximum: MOST_CALLS, description: `a whole number from 1 to ${MOST_CALLS}` }),
  ),
  every: Type.Optional(Length),
  context: Type.Optional(Facts),
  channel: Type.Optional(OneOf(TRUST_CHANNELS)),
  signed: Type.Optional(Flag),
  outcome: Type.Optional(OneOf(['succeeded', 'failed'])),
  metered_ms: Type.Optional(Type.Integer({ minimum: 0, maximum: DAY, description: `a whole number from 0 to ${DAY}` })),
};

const CaseStep = Closed({
  at: Type.Optional(Time),
  after: Type.Optional(Length),
  call: Type.Optional(Text),
  ...callMembers,
  declare: Type.Optional(Text),
  confirm: Type.Optional(Text),
  pay: Type.Optional(Amount),
  expect: Type.Optional(Expectation),
});
export type CaseStep = Static<typeof CaseStep>;

const Case = Closed({
  name: Text,
  start: Type.Optional(Time),
  agent: Type.Optional(Agent),
  steps: Type.Array(CaseStep, { minItems: 1, description: 'a list of at least one step' }),
});
export type Case = Static<typeof Case>;

export const Cases = Closed({
  issuer: Type.Optional(Matching('^https?://\\S*[^\\s/]$', 'an http or https URL with no slash at its end')),
  start: Type.Optional(Time),
  intents: Type.Array(IntentSpec, { minItems: 1, description: 'a list of at least one intent' }),
  agent: Type.Optional(Agent),
  cases: Type.Array(Case, { minItems: 1, description: 'a list of at least one case' }),
});
export type Cases = Static<typeof Cases>;

export const DEFAULT_ISSUER = 'http://localhost:4000';

/** A Monday. It is fixed, so that a case gives the same result on every day. */
export const DEFAULT_START = '2027-01-04T12:00:00Z';

/** A time is read as in a policy. NaN for text that is no time. */
export function timeFrom(text: string): number {
  const value = readValueAs(text, 'time');
  return value?.type === 'time' ? value.from : NaN;
}
