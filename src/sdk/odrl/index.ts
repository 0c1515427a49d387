export type { EvaluationRequest, Explanation, RuleReport, World } from '../../lib/odrl/evaluate/schemas.js';
export type { Finding } from '../../lib/odrl/model.js';
export { Policy, PolicyError, type ReadOptions } from './policy.js';
