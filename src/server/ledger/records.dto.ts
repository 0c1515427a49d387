import { Type } from '@sinclair/typebox';
import { RECORD_KINDS } from '../../domain/records/registry.js';
import { INTEGRITY_RESULTS, TRUST_CHANNELS } from '../../domain/terms/call.js';
import { Choice, Flag, fromQuery, Moment, Text, Whole } from '../http/fields.js';
import { OrderedPageQuery } from '../http/paging.js';
import { OneOf, Time } from '../http/schemas.js';

export class RecordsQuery extends OrderedPageQuery {
  @Text(256, { optional: true }) agent_id?: string;
  @Choice(RECORD_KINDS, { optional: true }) kind?: string;
  @Text(256, { optional: true }) jti?: string;
  @Text(256, { optional: true }) intent_uid?: string;
  @Flag({ ...fromQuery, description: 'Only decisions with this verdict.' }) allowed?: boolean;
  @Choice(TRUST_CHANNELS, { optional: true, description: 'A channel that the message claimed.' }) declared?: string;
  @Choice(TRUST_CHANNELS, { optional: true, description: 'A channel that the authority checked.' }) verified?: string;
  @Choice(TRUST_CHANNELS, { optional: true, description: 'A channel that an enforcer checked.' }) attested?: string;
  @Choice(INTEGRITY_RESULTS, { optional: true }) integrity?: string;
  @Moment({ optional: true, description: 'Included.' }) from?: number;
  @Moment({ optional: true, description: 'Not included.' }) to?: number;
  @Flag({ ...fromQuery, description: 'Adds to each record a `summary` of a few words, which is no part of it.' })
  summary?: boolean;
}

export class RecordParams {
  @Whole(0, Number.MAX_SAFE_INTEGER, { read: fromQuery.read }) index!: number;
}

export const RecordView = Type.Object(
  { index: Type.Integer(), kind: OneOf(RECORD_KINDS), time: Time, summary: Type.Optional(Type.String()) },
  { additionalProperties: true, description: 'The other members depend on the kind.' },
);
