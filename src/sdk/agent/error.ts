import { REFUSAL_BY_CODE, type RefusalName } from '../../lib/refusal.js';
import type { Duty, Limit, Reason, UimError } from '../wire.js';

export type Blocker =
  /** The service's owner has yet to approve the agent's key. */
  | 'approval'
  /** The terms are not accepted, have changed, or are not open to this agent. */
  | 'terms'
  /** The service does not accept the agent's key. */
  | 'key'
  /** The service refuses even a new token. */
  | 'token'
  | 'suspended'
  /** A rate limit, until `retryAt`. */
  | 'limit'
  /** A lifetime quota. */
  | 'quota'
  | 'billing'
  | 'credit'
  /** One of `duties` must be met first. */
  | 'duty'
  /** The policy, or the token's scope, does not allow the call. */
  | 'policy'
  /** The call itself is at fault: its intent, its parameters or its address. */
  | 'request'
  /** The service failed or did not answer. A call may have been charged. */
  | 'service';

const BLOCKERS: Partial<Record<RefusalName, Blocker>> = {
  approval_pending: 'approval',
  policy_not_found: 'terms',
  policy_mismatch: 'terms',
  agreement_required: 'terms',
  policy_ended: 'terms',
  signature_invalid: 'key',
  signature_stale: 'key',
  token_invalid: 'token',
  token_expired: 'token',
  token_missing: 'token',
  agent_suspended: 'suspended',
  rate_limited: 'limit',
  too_many_requests: 'limit',
  quota_exhausted: 'quota',
  billing_required: 'billing',
  credit_exhausted: 'credit',
  policy_denied: 'policy',
  out_of_scope: 'policy',
  insufficient_trust: 'policy',
};

export interface AgentErrorFacts {
  code?: string;
  status?: number;
  retryAt?: Date;
  details?: UimError['details'];
  cause?: unknown;
}

/** Why an agent has stopped. Switch on `blocker`. */
export class AgentError extends Error {
  override readonly name = 'AgentError';
  /** The UIM code, if the service refused. */
  readonly code: string | undefined;
  readonly status: number | undefined;
  /** Present when waiting helps. */
  readonly retryAt: Date | undefined;
  /** The denial's record in the ledger. */
  readonly record: number | undefined;
  readonly reasons: Reason[];
  readonly limits: Limit[];
  readonly duties: Duty[];

  constructor(
    readonly blocker: Blocker,
    message: string,
    { code, status, retryAt, details, cause }: AgentErrorFacts = {},
  ) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.status = status;
    this.retryAt = retryAt;
    this.record = details?.record ?? undefined;
    this.reasons = details?.reasons ?? [];
    this.limits = details?.limits ?? [];
    this.duties = details?.duties ?? [];
  }
}

export function errorFor({ code, message, details }: UimError, status: number, retryAt: Date | undefined): AgentError {
  const name = (REFUSAL_BY_CODE as Partial<Record<string, RefusalName>>)[code];
  // A denial also lists duties that are merely pending. One that blocks the call is named by a reason.
  const owes = details?.duties?.some(({ id }) => details.reasons?.some((reason) => reason.message.includes(id)));
  const blocker = (name && BLOCKERS[name]) ?? (status < 500 ? 'request' : 'service');
  const when = retryAt ? ` Try again at ${retryAt.toISOString()}.` : '';
  return new AgentError(blocker === 'policy' && owes ? 'duty' : blocker, message + when, {
    code,
    status,
    retryAt,
    details,
  });
}
