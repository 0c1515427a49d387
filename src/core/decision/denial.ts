import type { Answer } from '../authority/calls.js';
import { Refusal, REFUSAL_BY_CODE, REFUSALS, type RefusalDetails } from '../refusal.js';

/** An answer that allows nothing, as the refusal that the agent is to get. */
export function denialOf(answer: Answer, more?: RefusalDetails): Refusal {
  const { code, reasons, record, limits, duties, replayed } = answer;
  const name = code ? REFUSAL_BY_CODE[code] : 'internal';
  const details = { record, reasons, limits, duties, replayed, ...more };
  return new Refusal(name, reasons[0]?.message ?? REFUSALS[name].title, details);
}
