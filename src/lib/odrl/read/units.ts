import { quote } from '../../json/parse.js';
import { currencyCodeIn, readCurrency } from '../currencies.js';
import { SECOND } from '../../time.js';
import { isTimeUnit, lengthOf, USUAL_LENGTH } from '../length.js';
import { readValueAs } from '../values.js';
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
const LONGEST_WINDOW_YEARS = 100;
const CALLS = /^(?:request|call|execution)s?(?:\/| per |$)|^per /;

/** `hour`, `hours`, `requests/hour`, or an IRI as UIM, DBpedia, QUDT or OWL-Time writes it. */
function readTimeUnit(text: string): TimeUnit | undefined {
  const name = (text.includes(':') ? localName(text) : text).toLowerCase().replace(CALLS, '');
  return TIME_UNITS.find((unit) => [unit, `${unit}s`, `${unit}time`, `unit${unit}`].includes(name));
}

/** "30" and `day` as `P30D`. */
export const isoDuration = (amount: string, unit: string): string =>
  DURATION_PATTERNS[unit as TimeUnit].replace('#', amount);

/** `PT15M`, `15 minutes` or `requests/15 minutes`, in ISO 8601. */
function readLongerUnit(text: string): string | undefined {
  const length = text.toLowerCase().replace(CALLS, '');
  const [, amount, name = ''] = /^(\d{1,9}) ?([a-z]+)$/.exec(length) ?? [];
  const unit = readTimeUnit(name);
  const iso = amount !== undefined && unit ? isoDuration(amount, unit) : length.toUpperCase();
  return readValueAs(iso, 'duration') && iso;
}

/** Windows follow one another from a fixed start, so each must be as long as the next, or be whole months. */
function readWindow(document: Document, item: Item, iso: string): string {
  const { name, months, milliseconds } = lengthOf(iso);
  const isWhole = months ? Number.isInteger(months) && !milliseconds : milliseconds > 0 && milliseconds % SECOND === 0;
  if (!isWhole || months > 12 * LONGEST_WINDOW_YEARS || milliseconds > LONGEST_WINDOW_YEARS * USUAL_LENGTH.year) {
    document.diagnostics.fault(
      item,
      `${quote(iso)} cannot be the length of a window.`,
      `Use whole months or whole seconds, and not both, up to ${LONGEST_WINDOW_YEARS} years.`,
    );
  }
  return isTimeUnit(name) ? name : iso;
}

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
  const window = operand === 'count' && !unit ? readLongerUnit(text) : undefined;
  if (window !== undefined) return readWindow(document, item, window);
  const countsCalls = operand === 'count' && text.toLowerCase().replace(CALLS, '') === '';
  if (!unit && !countsCalls) {
    const hint =
      suggestion(localName(text), TIME_UNITS) ??
      `The units are ${quotedList(TIME_UNITS)}${operand === 'count' ? ', or a duration such as `PT15M`' : ''}.`;
    document.diagnostics.fault(item, `${quote(text)} is not a unit of time.`, hint);
  }
  return unit;
}
