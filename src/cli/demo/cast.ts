/** What `demo --serve` is made of. All of it is fictional, and none of its URLs is ever called. */
import type { Schemas } from '../../sdk/api/types.js';

type AgentTerms = Omit<Schemas['AgentBody'], 'public_key'>;

export const SERVICE = {
  'service-info': {
    name: 'Example Outfitters',
    description: 'A fictional shop that opens its catalogue and orders to AI agents.',
    service_url: 'https://shop.example.com',
  },
};

export const intentUid = (name: string): string => `shop.example.com:${name}:v1`;

/** With no endpoint: the demo asks for decisions as a service would, and nothing is forwarded. */
export const INTENTS = [
  { name: 'search-products', description: 'Searches the catalogue by keyword.', parameter: 'query', weight: 9 },
  {
    name: 'product-details',
    description: 'Gives the description and price of a product.',
    parameter: 'sku',
    weight: 6,
  },
  { name: 'check-stock', description: 'Says how many of a product are in stock.', parameter: 'sku', weight: 3 },
  { name: 'list-reviews', description: 'Lists the reviews of a product.', parameter: 'sku', weight: 2 },
  { name: 'place-order', description: 'Orders the contents of a basket.', parameter: 'basket_id', weight: 1 },
];

export interface Edition {
  /** A file of `policies/`. */
  starter: string;
  /** Values of the starter to replace. */
  changes?: [from: unknown, to: unknown][];
}

export const POLICIES: Record<string, Edition> = {
  default: { starter: 'pay-per-call' },
  'free-tier': { starter: 'free-tier' },
  subscription: { starter: 'subscription', changes: [['USD', 'EUR']] },
  'no-training': { starter: 'no-training' },
  attribution: { starter: 'attribution' },
  // A deadline that passes while the demo starts, since nothing is back-dated.
  'prompt-attribution': { starter: 'attribution', changes: [['P7D', 'PT1S']] },
};

export const SECOND_DEFAULT: Edition = {
  starter: 'pay-per-call',
  changes: [
    [5, 120],
    [1000, 100_000],
    [0.01, 0.008],
  ],
};

export interface AgentProfile {
  id: string;
  policy: string;
  purpose?: string;
  terms?: AgentTerms;
  /** Calls a minute, on average. */
  pace: number;
}

const invoiced = (id: string): AgentTerms => ({ billing: { method: 'invoice', id } });

export const PARTS = {
  shopper: { id: 'shopping-assistant.example.com', policy: 'default', terms: invoiced('account-1001'), pace: 45 },
  subscriber: { id: 'stock-monitor.example.net', policy: 'subscription', terms: invoiced('account-1002'), pace: 25 },
  shortOfCredit: {
    id: 'gift-finder.example.org',
    policy: 'default',
    terms: { ...invoiced('account-1003'), credit_limit: { amount: '0.03', currency: 'USD' } },
    pace: 2,
  },
  freeRider: { id: 'price-watcher.example.org', policy: 'free-tier', pace: 12 },
  answerer: { id: 'answer-engine.example.com', policy: 'no-training', purpose: 'answering', pace: 14 },
  offPurpose: { id: 'corpus-builder.example.net', policy: 'no-training', purpose: 'training', pace: 2 },
  owing: { id: 'review-digest.example.org', policy: 'attribution', pace: 6 },
  late: { id: 'deal-newsletter.example.net', policy: 'prompt-attribution', pace: 1 },
  suspended: { id: 'bulk-crawler.example.net', policy: 'free-tier', pace: 1 },
} satisfies Record<string, AgentProfile>;

export const NEWCOMER = 'trip-planner.example.org';
