/** Every way in which a request can be refused. The owner's API answers with the name, UIM with the `uim` code. */
export const REFUSALS = {
  token_invalid: { status: 401, uim: 'UIM-AUT-001', title: 'The token is invalid or revoked' },
  token_expired: { status: 401, uim: 'UIM-AUT-002', title: 'The token has expired' },
  token_missing: { status: 401, uim: 'UIM-AUT-003', title: 'No token was sent' },
  signature_invalid: { status: 401, uim: 'UIM-AUT-004', title: 'The signature or its key is not accepted' },
  unauthenticated: { status: 401, uim: 'UIM-AUT-005', title: 'The API key is missing, unknown or revoked' },
  agent_suspended: { status: 401, uim: 'UIM-AUT-007', title: 'The agent is suspended' },
  signature_stale: { status: 401, uim: 'UIM-AUT-009', title: 'The signature was used before, or is not fresh' },
  forbidden: { status: 403, uim: 'UIM-AUZ-001', title: 'The API key’s role does not allow this' },
  out_of_scope: { status: 403, uim: 'UIM-AUZ-002', title: 'The intent is outside the token’s scope' },
  insufficient_trust: { status: 403, uim: 'UIM-AUZ-003', title: 'The message claims more trust than it proves' },
  rate_limited: { status: 429, uim: 'UIM-AUZ-004', title: 'A rate limit of the policy is reached' },
  quota_exhausted: { status: 429, uim: 'UIM-AUZ-005', title: 'A lifetime quota of the policy is used up' },
  billing_required: { status: 402, uim: 'UIM-AUZ-006', title: 'The agent has no billing account' },
  credit_exhausted: { status: 402, uim: 'UIM-AUZ-007', title: 'The agent’s credit does not cover the call' },
  missing_member: { status: 400, uim: 'UIM-VAL-001', title: 'A required member is missing' },
  invalid_request: { status: 400, uim: 'UIM-VAL-002', title: 'A value is not valid' },
  integrity_failed: { status: 400, uim: 'UIM-VAL-003', title: 'The message does not match its checksum or signature' },
  invalid_policy: { status: 422, uim: 'UIM-POL-005', title: 'The policy has faults' },
  not_found: { status: 404, uim: 'UIM-RES-001', title: 'There is no such thing' },
  pruned: { status: 410, uim: 'UIM-RES-003', title: 'The record is only in an archive' },
  conflict: { status: 409, uim: 'UIM-RES-007', title: 'The request conflicts with what is stored' },
  precondition_failed: { status: 412, uim: 'UIM-RES-006', title: 'The resource is not as the request expects' },
  intent_not_found: { status: 404, uim: 'UIM-INT-001', title: 'There is no such intent' },
  backend_timeout: { status: 504, uim: 'UIM-INT-003', title: 'The backend did not answer in time' },
  already_executed: { status: 409, uim: 'UIM-INT-005', title: 'The call was made before' },
  intent_unsupported: { status: 501, uim: 'UIM-INT-008', title: 'The intent cannot be run through this service' },
  policy_not_found: { status: 404, uim: 'UIM-POL-001', title: 'There is no such policy' },
  policy_denied: { status: 403, uim: 'UIM-POL-002', title: 'The signed policy denies this' },
  policy_mismatch: { status: 403, uim: 'UIM-POL-003', title: 'This is not a policy that the agent may sign now' },
  policy_ended: { status: 403, uim: 'UIM-POL-004', title: 'The policy’s end date has passed' },
  agreement_required: { status: 409, uim: 'UIM-POL-007', title: 'The agent has no standing agreement' },
  approval_pending: { status: 403, uim: 'UIM-POL-010', title: 'The agent awaits approval' },
  malformed: { status: 400, uim: 'UIM-PRO-001', title: 'The request cannot be read' },
  too_many_requests: {
    status: 429,
    uim: 'UIM-PRO-005',
    title: 'This caller sends too much, or has too much in flight',
  },
  too_large: { status: 413, uim: 'UIM-PRO-007', title: 'The body is too large' },
  internal: { status: 500, uim: 'UIM-SRV-001', title: 'The server failed' },
  unavailable: { status: 503, uim: 'UIM-SRV-002', title: 'The service is unavailable' },
  backend_failed: { status: 502, uim: 'UIM-SRV-004', title: 'The backend failed' },
} as const;

export type RefusalName = keyof typeof REFUSALS;

export type UimCode = (typeof REFUSALS)[RefusalName]['uim'];

export const REFUSAL_BY_CODE = Object.fromEntries(
  Object.entries(REFUSALS).map(([name, { uim }]) => [uim, name]),
) as Record<UimCode, RefusalName>;

export interface Fault {
  pointer: string;
  message: string;
}

export interface RefusalDetails {
  errors?: Fault[];
  /** Seconds. */
  retry_after?: number;
  [member: string]: unknown;
}

/** A request that is turned down, with a message that says what to change. Each protocol gives it its own shape. */
export class Refusal extends Error {
  constructor(
    readonly code: RefusalName,
    message: string,
    readonly details: RefusalDetails = {},
  ) {
    super(message);
  }

  /** A refusal of one member of the request. */
  static at(pointer: string, message: string, code: RefusalName = 'invalid_request'): Refusal {
    return new Refusal(code, message, { errors: [{ pointer, message }] });
  }

  /** A refusal that lists several faults, the first few of them in its message. */
  static listing(code: RefusalName, errors: Fault[], details: RefusalDetails = {}): Refusal {
    const shown = errors.slice(0, 3).map(({ message }) => message);
    const more = errors.length > shown.length ? ` (and ${errors.length - shown.length} more)` : '';
    return new Refusal(code, shown.join(' ') + more, { errors, ...details });
  }
}
