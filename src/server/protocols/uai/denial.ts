import type { Answer } from '../../../domain/decisions/authorize.js';
import { denialOf } from '../../../domain/decisions/reply.js';
import { rateHeaders } from '../../../domain/decisions/reply.js';
import type { Refusal, RefusalDetails } from '../../../lib/refusal.js';

/** A UAI-1 error says in its body when to try again. */
export function refusalOf(answer: Answer, more?: RefusalDetails): Refusal {
  const retry_after = rateHeaders(answer, Date.now())['retry-after'] as number | undefined;
  return denialOf(answer, { retry_after, ...more });
}
