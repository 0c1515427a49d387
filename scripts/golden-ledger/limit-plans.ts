// Plans that count and charge. `Plan` in traffic.ts says what their members mean.
import { atMost, priced, where } from '../../test/support/policies.js';
import { BROWSING, DETAILS, EXPORT, on, ORDER, REPORT, SEARCH } from './catalog.js';

const over = (count, unit = undefined) => where('count', 'gt', count, unit && { unit });
const purposes = (random) => ({ context: random.pick([{ purpose: 'research' }, { purpose: 'ads' }, undefined]) });
const creditOf = (amount, currency) => ({ credit_limit: { amount, currency } });

const rates = (weekly, monthly = {}) => ({
  permission: [
    on(SEARCH, [atMost(2, 'second'), atMost(3, 'minute')]),
    on(DETAILS, [atMost(2, 'hour'), atMost(4, 'day')]),
    on(ORDER, [atMost(weekly, 'week')]),
    on(EXPORT, [atMost(4, 'month')], monthly),
    on(REPORT, [atMost(3, 'year')]),
  ],
});

const quotas = (end, orders) => ({
  permission: [
    on(SEARCH, [where('count', 'lt', 5), where('dateTime', 'lteq', end)]),
    on(DETAILS, [atMost(6), where('dateTime', 'lteq', end)], { uid: 'urn:example:rule:details' }),
    on(ORDER),
  ],
  prohibition: [on(ORDER, [where('count', 'gteq', orders)])],
  conflict: 'prohibit',
});

const subscription = (monthly, { reversed = false, uid = undefined, target = [SEARCH, DETAILS] } = {}) => {
  const fees = [priced(monthly, { timeInterval: 'P1M', uid }), priced('120', { timeInterval: 'P1Y' })];
  return {
    permission: [
      on(target, [atMost(20, 'month')], { duty: reversed ? fees.toReversed() : fees }),
      on(ORDER, undefined, { duty: [priced('0.25'), priced('700', { unit: 'JPY', timeInterval: 'P14D' })] }),
    ],
    obligation: [priced('500'), priced('5'), priced('9.90', { unit: 'EUR', timeInterval: 'P2M' })],
  };
};

export const LIMIT_PLANS = {
  rates: {
    versions: {
      start: rates(3),
      '2024-02-07T12:00:00Z': rates(2),
      // Under semantics 1, a new uid restarts the rule's count.
      '2024-02-20T12:00:00Z': rates(2, { uid: 'urn:example:rule:exports' }),
    },
    grace: 'P3D',
    intents: [SEARCH, DETAILS, ORDER, EXPORT, REPORT],
    agents: [{}, {}],
    rushes: ['2023-12-31T23:59:58Z', '2024-02-19T09:00:00Z', '2024-02-29T23:59:58Z'],
    boundaries: ['2024-01-01T00:00:00Z', '2024-02-01T00:00:00Z', '2024-03-01T00:00:00Z'],
  },
  quotas: {
    // Under semantics 1, a new end date restarts the count of the rule that has no uid.
    versions: { start: quotas('2024-02-29', 4), '2024-02-10T12:00:00Z': quotas('2024-03-31', 9) },
    intents: [SEARCH, DETAILS, ORDER],
    agents: [{}, {}],
    rushes: ['2024-02-09T09:00:00Z'],
  },
  gaps: {
    versions: {
      start: {
        permission: [
          on(SEARCH, [where('timeInterval', 'eq', 'PT10S')]),
          on(DETAILS, [where('timeInterval', 'gt', 'P1D')]),
          on(ORDER, [where('timeInterval', 'gteq', 'P1M')]),
          on(EXPORT, [where('meteredTime', 'lteq', 'PT6S')], { duty: [priced('0.5')] }),
        ],
      },
    },
    intents: [SEARCH, DETAILS, ORDER, EXPORT],
    agents: [{}, { from: '2024-01-31T10:00:00Z' }],
  },
  shared: {
    versions: {
      start: {
        permission: [
          on([SEARCH, BROWSING], [atMost(3, 'day')]),
          on([ORDER, EXPORT], [atMost(2, 'hour')]),
          on(REPORT, [{ or: [atMost(1, 'day'), where('purpose', 'eq', 'research')] }]),
        ],
        prohibition: [
          on([ORDER, EXPORT], [over(2, 'hour')]),
          on(BROWSING, [where('purpose', 'eq', 'ads'), over(2, 'week')]),
        ],
        conflict: 'prohibit',
      },
    },
    intents: [SEARCH, DETAILS, ORDER, EXPORT, REPORT],
    agents: [{}, {}],
    request: purposes,
  },
  tiers: {
    versions: {
      start: {
        permission: [
          on(SEARCH, [over(3, 'day')], { duty: [priced('0.01')] }),
          on(SEARCH, [over(1, 'day'), atMost(3, 'day')], { duty: [priced('0.02')] }),
          on(SEARCH, [atMost(1, 'day')]),
          on(DETAILS, [over(4, 'month')], { uid: 'urn:example:rule:paid', duty: [priced('0.003')] }),
          on(DETAILS, [atMost(4, 'month')], { uid: 'urn:example:rule:free' }),
          on(ORDER, undefined, { duty: [priced('1', { constraint: [over(2, 'week')] })] }),
          on(EXPORT, undefined, { duty: [priced('0.30')] }),
          on(EXPORT, [atMost(2, 'day')], { duty: [priced('0.00')] }),
        ],
      },
    },
    intents: [SEARCH, DETAILS, ORDER, EXPORT],
    agents: [{}, { billing: null }],
    rushes: ['2024-01-17T09:00:00Z'],
  },
  prices: {
    versions: {
      start: {
        permission: [
          on(SEARCH, [atMost(3, 'hour')], { duty: [priced('0.1')] }),
          on(DETAILS, undefined, { duty: [priced('0.000125', { unit: 'EUR' })] }),
          on(ORDER, undefined, { duty: [priced('15', { unit: 'JPY' })] }),
          on(EXPORT, undefined, {
            duty: [priced('0.075', { unit: 'OMR', constraint: [where('purpose', 'eq', 'ads')] })],
          }),
          on(REPORT, [where('payAmount', 'gteq', '0.3', { unit: 'USD' })]),
        ],
      },
    },
    intents: [SEARCH, SEARCH, DETAILS, ORDER, EXPORT, REPORT],
    agents: [{}, creditOf('0.3', 'USD'), creditOf('60', 'JPY')],
    request: purposes,
    payments: [
      ['0.1', 'USD'],
      ['0.2', 'USD'],
      ['30', 'JPY'],
      ['0.001', 'EUR'],
    ],
  },
  subscription: {
    versions: {
      start: subscription('49'),
      '2024-02-05T12:00:00Z': subscription('59', { reversed: true }),
      // Under semantics 1, each of these two makes a paid fee due again.
      '2024-03-08T12:00:00Z': subscription('59', { uid: 'urn:example:duty:monthly' }),
      '2024-03-20T12:00:00Z': subscription('59', { uid: 'urn:example:duty:monthly', target: BROWSING }),
    },
    grace: 'P2D',
    intents: [SEARCH, DETAILS, ORDER],
    agents: [{}, { from: '2023-12-31T23:30:00Z' }, { from: '2024-01-31T10:00:00Z' }, creditOf('600', 'USD')],
    fees: true,
  },
};
