import type { ItemOf, QueryOf, ResponseOf, Schemas } from '../../../src/sdk/api/types';

/** The OpenAPI document leaves a record's members open. They are a stored format, so the server's own types serve. */
export type { AgreementEntry } from '../../../src/domain/tokens/agreement';
export type { TokenEntry } from '../../../src/domain/tokens/token';
export type { Entry, Recorded } from '../../../src/domain/kernel/record';
export type { DecisionEntry } from '../../../src/domain/decisions/decision';
export type { Trust } from '../../../src/domain/tokens/trust';
// Brings every kind of record into `Recorded`.
export type {} from '../../../src/domain/records/kinds';

export type { ApiFinding as Finding } from '../../../src/sdk/api/types';
export type RecordSearch = QueryOf<'/v1/records'>;
export type SignedInKey = ResponseOf<'/v1/api-keys/current'>;
export type ApiKey = ItemOf<'/v1/api-keys'>;
export type Overview = ResponseOf<'/v1/overview'>;
export type Service = ResponseOf<'/v1/service'>;
export type Intent = Schemas['IntentBody'];
export type Policy = ResponseOf<'/v1/policies/{name}'>;
export type Review = ResponseOf<'/v1/policies/{name}/review', 'post'>;
export type Trial = ResponseOf<'/v1/trials', 'post'>;
export type DraftReplay = ResponseOf<'/v1/policies/{name}/replay', 'post'>;
export type Agent = ResponseOf<'/v1/agents/{id}'>;
export type AgentTerms = Omit<Schemas['AgentPatch'], 'public_key'>;
export type Enrolment = ItemOf<'/v1/enrolments'>;
export type Usage = ResponseOf<'/v1/agents/{id}/usage'>;
export type Duty = ItemOf<'/v1/duties'>;
export type Statement = ResponseOf<'/v1/statements'>;
export type Report = ResponseOf<'/v1/reports/adherence'>;
export type Money = Statement['totals'][number];
export type Revocation = Omit<Schemas['RevocationBody'], 'reason' | 'dry_run'>;
