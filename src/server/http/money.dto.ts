import { add, type Money } from '../../lib/money.js';
import { Matching } from './fields.js';

const AMOUNT = '^\\d{1,18}(\\.\\d{1,18})?$';

/** One amount has one spelling, so that "5.0" and "5" are the same payment. */
const normalised = (given: unknown): unknown =>
  typeof given === 'string' && new RegExp(AMOUNT).test(given) ? add(given, '0') : given;

export class MoneyBody implements Money {
  @Matching(AMOUNT, 'a decimal in a string, such as "12.50"', { read: normalised }) amount!: string;
  @Matching('^[A-Z]{3}$', 'an ISO 4217 code, such as "USD"') currency!: string;
}
