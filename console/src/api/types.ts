import type { components, paths } from './schema';

/** The OpenAPI document leaves a record's members open. They are a stored format, so the server's own types serve. */
export type { AgreementEntry } from '../../../src/domain/tokens/agreement';
export type { TokenEntry } from '../../../src/domain/tokens/token';
export type { Entry, Recorded } from '../../../src/domain/kernel/record';
export type { DecisionEntry } from '../../../src/domain/decisions/decision';
export type { Trust } from '../../../src/domain/tokens/trust';
// Brings every kind of record into `Recorded`.
export type {} from '../../../src/domain/records/kinds';

type Json<Reply> = Reply extends { content: { 'application/json': infer Body } } ? Body : never;

type Answer<Path extends keyof paths, Method extends 'get' | 'post' = 'get'> = paths[Path][Method] extends {
  responses: { 200: infer Reply };
}
  ? Json<Reply>
  : never;

export type Query<Path extends keyof paths> = paths[Path]['get'] extends { parameters: { query?: infer Members } }
  ? NonNullable<Members>
  : never;

export type RecordSearch = Query<'/v1/records'>;
export type Caller = Answer<'/v1/api-keys/current'>;
export type ApiKey = Answer<'/v1/api-keys'>['items'][number];
export type Overview = Answer<'/v1/overview'>;
export type Service = Answer<'/v1/service'>;
export type Intent = components['schemas']['IntentBody'];
export type Policy = Answer<'/v1/policies/{name}'>;
export type Review = Answer<'/v1/policies/{name}/review', 'post'>;
export type Finding = Review['faults'][number];
export type Trial = Answer<'/v1/trials', 'post'>;
export type Replay = Answer<'/v1/policies/{name}/replay', 'post'>;
export type Agent = Answer<'/v1/agents/{id}'>;
export type AgentTerms = Omit<components['schemas']['AgentPatch'], 'public_key'>;
export type Enrolment = Answer<'/v1/enrolments'>['items'][number];
export type Usage = Answer<'/v1/agents/{id}/usage'>;
export type Duty = Answer<'/v1/duties'>['items'][number];
export type Statement = Answer<'/v1/statements'>;
export type Report = Answer<'/v1/reports/adherence'>;
export type Money = Statement['totals'][number];
export type Revocation = Omit<components['schemas']['RevocationBody'], 'reason' | 'dry_run'>;
