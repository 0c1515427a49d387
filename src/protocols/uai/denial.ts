import type { Answer } from '../../core/authority/calls.js';
import { Refusal, REFUSAL_BY_CODE, REFUSALS, type RefusalDetails } from '../../core/refusal.js';
import { rateHeaders } from '../../core/decision/rate-headers.js';

export function refusalOf(answer: Answer, more: RefusalDetails = {}): Refusal {
  const { code, reasons, record, limits, duties } = answer;
  const name = code ? REFUSAL_BY_CODE[code] : 'internal';
  const retry_after = rateHeaders(answer, Date.now())['retry-after'] as number | undefined;
  const details = { record, reasons, limits, duties, retry_after, ...more };
  return new Refusal(name, reasons[0]?.message ?? REFUSALS[name].title, details);
}
