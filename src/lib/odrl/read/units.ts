import { quote } from '../../json/parse.js';
import { currencyCodeIn, readCurrency } from '../currencies.js';
import type { Term, TimeUnit } from '../model.js';
import { localName, operandType } from '../vocabulary.js';
import { quotedList, suggestion } from './diagnostics.js';
import type { Document } from './document.js';
import type { Item } from './graph.js';
import { checkKeys } from './keys.js';
import { readId } from './terms.js';

const DURATION_PATTERNS: Record<TimeUnit, string> = {
  second: 'PT#S',
  minute: 'PT#M',
  hour: 'PT#H',
  day: 'P#D',
  week: 'P#W',
  month: 'P#M',
  year: 'P#Y',
};
const TIME_UNITS = Object.keys(DURATION_PATTERNS) as TimeUnit[];
const CALLS = /^(?:request|call|execution)s?(?:\/| per |$)|^per /;

/** `hour`, `hours`, `requests/hour`, or an IRI as UIM, DBpedia, QUDT or OWL-Time writes it. */
function readTimeUnit(text: string): TimeUnit | undefined {
  const name = (text.includes(':') ? localName(text) : text).toLowerCase().replace(CALLS, '');
  return TIME_UNITS.find((unit) => [unit, `${unit}s`, `${unit}time`, `unit${unit}`].includes(name));
}

/** "30" and `day` as `P30D`. */
export const isoDuration = (amount: string, unit: string): string =>
  DURATION_PATTERNS[unit as TimeUnit].replace('#', amount);

/** The unit in the model's form. A unit that changes what is enforced must be understood. */
export function readUnit(document: Document, item: Item, operand: Term): string | undefined {
  if (item.node) checkKeys(document, item.node, 'reference');
  const text = readId(document, item, 'unit');
  if (text === undefined) return undefined;

  if (operand === 'payAmount') {
    if (!readCurrency(text))
      document.diagnostics.faultUnlessPublished(
        item,
        `${quote(text)} is not a currency.`,
        'Use an ISO 4217 code, such as `USD`.',
      );
    return currencyCodeIn(text) ?? text;
  }
  if (operand !== 'count' && operandType(operand) !== 'duration') return text;

  const unit = readTimeUnit(text);
  const countsCalls = operand === 'count' && text.toLowerCase().replace(CALLS, '') === '';
  if (!unit && !countsCalls) {
    const hint = suggestion(localName(text), TIME_UNITS) ?? `The units are ${quotedList(TIME_UNITS)}.`;
    document.diagnostics.fault(item, `${quote(text)} is not a unit of time.`, hint);
  }
  return unit;
}
