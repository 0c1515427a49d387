import { atMost, permitting, priced } from '../support/policies.js';

export const CALLS_A_SECOND = 5;
export const QUOTA = 30;
export const CREDIT_LIMIT = '0.5';

/** The fact by which a call is found in the ledger, even if its answer was lost. */
export const CALL_ID = 'https://example.com/call';

/** By policy name: the constraints of its one permission, the settings of its agents, and the code of a call past its limit. */
export const PLANS = {
  rate: { constraint: [atMost(CALLS_A_SECOND, 'second')], denial: 'UIM-AUZ-004' },
  quota: { constraint: [atMost(QUOTA)], denial: 'UIM-AUZ-005' },
  credit: { settings: { credit_limit: { amount: CREDIT_LIMIT, currency: 'USD' } }, denial: 'UIM-AUZ-007' },
  open: {},
};

/** Versions differ only in price, so a plan's limit holds across them. */
export const termsOf = (plan: string, price: string): object =>
  permitting({ constraint: PLANS[plan].constraint, duty: [priced(price)] });
