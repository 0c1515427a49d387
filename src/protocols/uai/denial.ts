import type { Answer } from '../../core/authority/calls.js';
import { denialOf } from '../../core/decision/denial.js';
import { rateHeaders } from '../../core/decision/rate-headers.js';
import type { Refusal, RefusalDetails } from '../../core/refusal.js';

/** A UAI-1 error says in its body when to try again. */
export function refusalOf(answer: Answer, more?: RefusalDetails): Refusal {
  const retry_after = rateHeaders(answer, Date.now())['retry-after'] as number | undefined;
  return denialOf(answer, { retry_after, ...more });
}
