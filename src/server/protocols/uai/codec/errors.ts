import { Refusal, REFUSALS, type RefusalDetails, type RefusalName } from '../../../../lib/refusal.js';
import type { Issue } from './issue.js';
import type { ErrorCode } from './tables.js';

/** A refusal that names its UAI-1 code. Any other is translated by `errorCodeOf`. */
export class UaiRefusal extends Refusal {
  constructor(
    readonly errorCode: ErrorCode,
    message: string,
    details?: RefusalDetails,
  ) {
    super('invalid_request', message, details);
  }

  static over(issues: readonly Issue[]): UaiRefusal {
    const faults = issues.map(({ path, code, message }) => ({ pointer: path, code, message }));
    const { message, details } = Refusal.listing('invalid_request', faults);
    const named = issues.find(({ code }) => code === 'unknown_profile' || code === 'capability_not_supported');
    return new UaiRefusal((named?.code ?? 'invalid_message') as ErrorCode, message, details);
  }
}

const BY_NAME: Partial<Record<RefusalName, ErrorCode>> = {
  insufficient_trust: 'insufficient_trust',
  forbidden: 'insufficient_trust',
  intent_not_found: 'capability_not_supported',
  quota_exhausted: 'policy_denied',
};

const BY_STATUS: Partial<Record<number, ErrorCode>> = {
  400: 'invalid_message',
  401: 'auth_required',
  402: 'payment_required',
  403: 'policy_denied',
  413: 'payload_too_large',
  429: 'rate_limited',
};

export function errorCodeOf(refusal: Refusal): ErrorCode {
  // Not `instanceof`: one that comes from a worker thread keeps its members, but not its class.
  if ('errorCode' in refusal) return (refusal as UaiRefusal).errorCode;
  const { status } = REFUSALS[refusal.code];
  return BY_NAME[refusal.code] ?? BY_STATUS[status] ?? (status < 500 ? 'capability_not_supported' : 'unavailable');
}
