/** The shapes of an envelope and of the six core bodies. Types and required fields are OURS; see `tables.ts`. */
import { type Static, type TObject, type TProperties, type TSchema, Type } from '@sinclair/typebox';
import { TRUST_CHANNELS } from '../../../../domain/terms/call.js';
import { TRACEPARENT } from '../../../../lib/trace-context.js';
import { ERRORS, LIMITS, type Profile, PROFILES, UAI_VERSION } from './tables.js';

const Optional = <Field extends TSchema>(field: Field) => Type.Optional(field, true);

export const UTC_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?Z$/;

// Each description completes the sentence "It must be ...".
const Text = Type.String({ minLength: 1, description: 'text that is not empty' });
const Id = Type.String({
  minLength: 1,
  maxLength: LIMITS.id_length,
  description: `text of 1 to ${LIMITS.id_length} characters`,
});
const Time = Type.String({ pattern: UTC_TIME.source, description: 'a UTC time such as 2027-01-02T18:00:00Z' });
const Flag = Type.Boolean({ description: 'true or false' });
const Count = Type.Integer({ minimum: 0, description: 'a whole number' });
const Anything = Type.Unknown({ description: 'any value' });
const FreeForm = Type.Record(Type.String(), Anything, { description: 'an object' });
const Group = <Fields extends TProperties>(fields: Fields) => Type.Object(fields, { description: 'an object' });
const List = <Item extends TSchema>(item: Item) => Type.Array(item, { description: 'a list' });
const Choice = <const Name extends string>(names: readonly Name[]) =>
  Type.Union(
    names.map((name) => Type.Literal(name)),
    { description: `one of ${names.join(', ')}` },
  );

const Party = Group({ type: Id, id: Id, uri: Optional(Text) });

export const Envelope = Type.Object(
  {
    uai_version: Type.Literal(UAI_VERSION, { description: `the text "${UAI_VERSION}"` }),
    profile: Id,
    message_id: Id,
    source: Party,
    target: Party,
    conversation: Group({
      conversation_id: Id,
      turn_id: Optional(Id),
      traceparent: Optional(Type.String({ pattern: TRACEPARENT.source, description: 'a W3C traceparent, version 00' })),
      sequence: Optional(Count),
      correlation_id: Optional(Id),
    }),
    delivery: Group({
      mode: Choice(['sync', 'async']),
      priority: Optional(Id),
      expires_at: Optional(Time),
      reply_requested: Optional(Flag),
      ack_required: Optional(Flag),
      idempotency_key: Optional(Id),
    }),
    trust: Group({
      channel: Choice(TRUST_CHANNELS),
      auth_scheme: Id,
      principal: Id,
      credential_ref: Optional(Text),
      signature_ref: Optional(Text),
      replay_window_id: Optional(Id),
    }),
    body: FreeForm,
    provenance: Group({
      trace_id: Id,
      issued_at: Time,
      log_ref: Optional(Text),
      agent_id: Optional(Id),
      model_id: Optional(Id),
      confidence: Optional(Type.Number({ minimum: 0, maximum: 1, description: 'a number from 0 to 1' })),
    }),
    integrity: Group({ version: Count, algorithm: Id, canonicalization: Id, checksum: Text }),
    extensions: List(FreeForm),
  },
  { additionalProperties: false },
);
export type Envelope = Static<typeof Envelope>;

const IntentRequest = Group({
  intent: Id,
  subject: Text,
  requested_profile: Optional(Id),
  parameters: Optional(FreeForm),
  constraints: Optional(List(Text)),
  response_profile: Optional(Id),
});
export type IntentRequest = Static<typeof IntentRequest>;

const PUBLISHED_ERRORS = Object.entries(ERRORS).flatMap(([code, { published }]) => (published ? [code] : []));
const Place = Type.String({ description: 'a JSON Pointer' });

export const BODIES = {
  [PROFILES.request]: IntentRequest,
  [PROFILES.response]: Group({
    status: Choice(['completed', 'accepted', 'rejected']),
    request_message_id: Id,
    result: Optional(Anything),
    notices: Optional(List(Text)),
    task_ref: Optional(Text),
  }),
  [PROFILES.capabilities]: Group({
    operations: List(Anything),
    profiles: List(Id),
    endpoints: List(Anything),
    security_schemes: List(Anything),
    transport_bindings: Optional(List(Id)),
    trust_channels: Optional(List(Choice(TRUST_CHANNELS))),
    conformance_levels: Optional(List(Id)),
  }),
  [PROFILES.error]: Group({
    status: Count,
    code: Choice(PUBLISHED_ERRORS),
    detail: Text,
    type: Optional(Text),
    title: Optional(Text),
    retryable: Optional(Flag),
    errors: Optional(List(Group({ path: Place, code: Id, message: Text }))),
  }),
  [PROFILES.conformance]: Group({
    status: Choice(['pass', 'fail']),
    checked_profile: Id,
    checked_message_id: Optional(Id),
    checked_at: Time,
    issues: List(Group({ path: Place, code: Id, severity: Choice(['error', 'warning']), message: Text })),
    summary: Group({ errors: Count, warnings: Count }),
    artifacts: Optional(FreeForm),
  }),
  [PROFILES.task]: Group({
    task_id: Id,
    state: Choice(['queued', 'running', 'blocked', 'completed', 'failed', 'cancelled']),
    progress: Optional(Type.Number({ minimum: 0, maximum: 100, description: 'a number from 0 to 100' })),
    result_refs: Optional(List(Text)),
    notes: Optional(List(Text)),
  }),
} satisfies Record<Profile, TObject>;

export type BodyOf<Name extends Profile> = Static<(typeof BODIES)[Name]>;
