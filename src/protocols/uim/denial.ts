import type { Answer } from '../../core/authority/calls.js';
import { Refusal, REFUSAL_BY_CODE, REFUSALS, type UimCode } from '../../core/refusal.js';

export function denialOf(code: UimCode, { reasons, record, limits, duties, replayed }: Answer): Refusal {
  const name = REFUSAL_BY_CODE[code];
  return new Refusal(name, reasons[0]?.message ?? REFUSALS[name].title, { record, reasons, limits, duties, replayed });
}
