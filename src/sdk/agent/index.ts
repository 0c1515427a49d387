export type { Duty, Limit, Money, Reason } from '../wire.js';
export { Agent, type AgentOptions, type Usage } from './agent.js';
export { discover, type OfferedIntent, type Service } from './discover.js';
export { AgentError, type Blocker } from './error.js';
export { AgentKey, type KeyAlgorithm } from './key.js';
export type { Notice } from './notice.js';
export type { Terms } from './terms.js';
