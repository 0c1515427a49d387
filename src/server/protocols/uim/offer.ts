import { ENDPOINT_DEFAULTS } from '../../../domain/catalog/parameters/backend-request.js';
import type { Intent } from '../../../domain/kernel/rows.js';
import type { Target } from '../../../domain/terms/call.js';
import { ANYONE, entitlementOf, type Rate } from '../../../domain/terms/entitlement.js';
import type { LiveRule, Terms } from '../../../domain/terms/terms.js';
import { USUAL_LENGTH } from '../../../lib/odrl/length.js';
import { add, exceeds, type Money } from '../../../lib/money.js';
import { matchesOn } from '../../../lib/odrl/evaluate/rule-index.js';
import { isFor } from '../../../lib/odrl/evaluate/rule.js';
import { SECOND } from '../../../lib/time.js';
/** An intent as agents see it. */

export interface Quote {
  rate_limit?: string;
  price?: string;
  /** Some calls cost less than `price`, or another currency. */
  price_varies?: true;
}

export interface IntentOffer extends Omit<Intent, 'upstream'>, Quote {
  endpoint: NonNullable<Intent['endpoint']>;
}

export function offerOf({ upstream, ...intent }: Intent, issuer: string, quote: Quote): IntentOffer {
  const endpoint = intent.endpoint ?? { url: `${issuer}/uim/execute`, ...ENDPOINT_DEFAULTS };
  // UIM's schemas ask for a URI, which cannot hold the braces of a template.
  const url = new URL(endpoint.url).href.replace(/[{}|^`\\]/g, encodeURIComponent);
  return { ...intent, endpoint: { ...endpoint, url }, ...quote };
}

/** In lists, UIM's schemas give the endpoint as its URL alone. */
export const listed = (offer: IntentOffer): object => ({ ...offer, endpoint: offer.endpoint.url });

/** The tightest rate and the highest price of one call, for an agent that the terms do not single out. */
export function quoteOf(terms: Terms, target: Target): Quote {
  const { intents, rate } = entitlementOf(terms, ANYONE, [target]);
  if (!intents.length) return {};
  const { parties } = terms.viewOf(ANYONE);
  const rules = matchesOn(terms.bucketsFor(target).permissions, parties)
    .map(({ compiled }) => compiled)
    .filter((rule) => isFor(rule, parties));
  const prices = rules.map((rule) => pricesOf(rule, parties));
  const highest = prices.reduce((a, b) => (exceeds(b[0]?.amount ?? '0', a[0]?.amount ?? '0') ? b : a), []);
  const isConditional = rules.some(({ duties }) =>
    duties.some(({ duty, shape }) => duty.price && shape.conditions.length),
  );
  const varies = isConditional || new Set(prices.map(priceText)).size > 1;
  return {
    rate_limit: rate && rateText(rate),
    price: priceText(highest) || undefined,
    price_varies: (highest.length > 0 && varies) || undefined,
  };
}

/** One sum for each currency. Fees are not the price of a call. */
function pricesOf({ duties }: LiveRule, parties: readonly string[]): Money[] {
  const sums = new Map<string, string>();
  for (const step of duties.filter(({ compiled }) => isFor(compiled, parties)).flatMap(({ steps }) => steps)) {
    if (step.type !== 'price' || step.fee) continue;
    const { amount, currency } = step.price;
    sums.set(currency, add(sums.get(currency) ?? '0', amount));
  }
  return Array.from(sums, ([currency, amount]) => ({ amount, currency }));
}

const priceText = (sums: Money[]): string => sums.map(({ amount, currency }) => `${amount} ${currency}`).join(' + ');

function rateText({ rate, period }: Rate): string {
  const unit = Object.entries(USUAL_LENGTH).find(([, length]) => length === period * SECOND)?.[0];
  return `${rate}/${unit ?? `${period} seconds`}`;
}
