export type { EvaluationRequest, Explanation, RuleReport, World } from '../../core/odrl/evaluate/schemas.js';
export type { Finding } from '../../core/odrl/model.js';
export { Policy, PolicyError, type ReadOptions } from './policy.js';
