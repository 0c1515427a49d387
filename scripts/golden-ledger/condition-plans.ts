// Plans whose calls depend on the time, on facts and on duties. `Plan` in traffic.ts says what their members mean.
import { atMost, priced, where } from '../../test/support/policies.js';
import { BROWSING, DETAILS, EXPORT, FIRST_ISSUER, on, ORDER, REPORT, SEARCH } from './catalog.js';

const TIER = 'https://example.com/vocabulary/tier';
const PARTNERS = 'urn:example:group:partners';
const WEEKDAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday'];

const between = (start, end, timeZone) => where('timeOfDay', 'within', { start, end }, { timeZone });
const within = (duration) => where('elapsedTime', 'lteq', duration);
const afterUse = where('event', 'gt', 'policyUsage');
const forAds = where('purpose', 'eq', 'ads');

const obligations = (deadline) => ({
  permission: [on(BROWSING)],
  obligation: [
    { action: 'inform', timeInterval: 'P14D' },
    { action: 'anonymize', constraint: [within(deadline)], consequence: [{ action: 'delete' }] },
    { action: 'watermark', constraint: [forAds, within('P2D')] },
  ],
});
const parent = (daily) => ({ permission: [on(SEARCH, [atMost(daily, 'day')])], prohibition: [on(EXPORT)] });
const child = { inheritFrom: 'https://example.com/policies/parent', permission: [on([ORDER, EXPORT])] };
const conflicting = (conflict) => ({ conflict, permission: [on(undefined)], prohibition: [on(ORDER, [forAds])] });
const purposes = (random) => ({
  context: random.chance(0.9) ? { purpose: random.pick(['research', 'research', 'teaching', 'ads']) } : undefined,
});

export const CONDITION_PLANS = {
  hours: {
    versions: {
      start: {
        permission: [
          on(SEARCH, [
            between('09:00:00', '17:00:00', 'America/New_York'),
            where('dayOfWeek', 'isAnyOf', WEEKDAYS, { timeZone: 'America/New_York' }),
          ]),
          on(DETAILS, [between('22:00:00', '02:30:00', 'Europe/Paris')]),
          on(ORDER, [where('timeOfDay', 'gteq', '01:45:00', { timeZone: 'Australia/Lord_Howe' })]),
          on(EXPORT, [where('dayOfWeek', 'isNoneOf', WEEKDAYS, { timeZone: 'Asia/Kolkata' })]),
        ],
      },
    },
    intents: [SEARCH, DETAILS, ORDER, EXPORT],
    agents: [{}],
    boundaries: [
      // New York opens and closes, before its clocks go forward and after.
      ...['2024-03-08T14:00:00Z', '2024-03-08T22:00:00Z', '2024-03-11T13:00:00Z', '2024-03-11T21:00:00Z'],
      // Paris skips 02:30, and Lord Howe Island has 01:45 twice.
      ...['2024-03-30T01:30:00Z', '2024-03-31T01:00:00Z', '2024-03-31T20:00:00Z'],
      ...['2024-04-06T14:45:00Z', '2024-04-06T15:00:00Z', '2024-04-06T15:15:00Z'],
      // The weekend begins and ends in Kolkata.
      ...['2024-01-12T18:30:00Z', '2024-01-14T18:30:00Z'],
    ],
  },
  trial: {
    versions: {
      start: {
        permission: [
          on(SEARCH, [within('P1M'), where('dateTime', 'lteq', '2024-03-31')]),
          on(DETAILS, [where('delayPeriod', 'eq', 'P10D'), where('dateTime', 'lt', '2024-03-15T12:00:00+01:00')]),
          on(ORDER, [
            { andSequence: [where('dateTime', 'gt', '2024-02-14'), where('delayPeriod', 'eq', 'P7D')] },
            where('dateTime', 'lteq', '2024-03-31'),
          ]),
        ],
      },
    },
    intents: [SEARCH, DETAILS, ORDER],
    agents: [{ from: '2024-01-31T10:00:00Z' }],
    boundaries: [
      ...['2024-02-10T10:00:00Z', '2024-02-22T00:00:00Z', '2024-02-29T10:00:00Z'],
      ...['2024-03-15T11:00:00Z', '2024-04-01T00:00:00Z'],
    ],
  },
  facts: {
    versions: {
      start: {
        permission: [
          on(SEARCH, [where('purpose', 'isAnyOf', ['research', 'teaching']), where('spatial', 'neq', 'US')]),
          on({ source: BROWSING, refinement: [where('language', 'eq', 'fr')] }, [atMost(2, 'day')]),
          on('https://api.example.com/order', undefined, {
            assignee: { type: 'PartyCollection', source: PARTNERS, refinement: [where(TIER, 'gteq', 2)] },
          }),
          on(EXPORT, [{ xone: [where('dataRetention', 'lteq', 'P30D'), where('purpose', 'eq', 'research')] }], {
            action: 'extract',
          }),
          on(`${FIRST_ISSUER}/uim/execute/report`, [
            { leftOperand: 'percentage', operator: 'lteq', rightOperandReference: TIER },
          ]),
        ],
      },
    },
    intents: [SEARCH, DETAILS, ORDER, EXPORT, REPORT],
    agents: [
      { groups: [PARTNERS], attributes: { [TIER]: 2, spatial: 'FR' }, purpose: 'research' },
      { groups: [PARTNERS], attributes: { [TIER]: 1 }, purpose: 'ads' },
      {},
    ],
    request: (random) => ({
      context: {
        ...purposes(random).context,
        spatial: random.pick(['FR', 'US', undefined]),
        language: random.pick(['fr', 'en']),
        dataRetention: random.pick(['P30D', 'P31D']),
        percentage: random.pick([1, 2, 3]),
      },
    }),
  },
  conflicts: {
    versions: {
      start: conflicting('invalid'),
      '2024-02-01T12:00:00Z': conflicting('perm'),
      '2024-03-01T12:00:00Z': conflicting('prohibit'),
    },
    intents: [ORDER],
    agents: [{}],
    request: purposes,
  },
  parent: { versions: { start: parent(2), '2024-01-20T12:00:00Z': parent(1) }, agents: [] },
  child: {
    // The same document again takes up the newer parent.
    versions: { start: child, '2024-02-20T12:00:00Z': child },
    intents: [SEARCH, SEARCH, ORDER, EXPORT],
    agents: [{}],
  },
  duties: {
    versions: {
      start: {
        permission: [
          on(SEARCH, undefined, {
            duty: [
              {
                action: 'attribute',
                constraint: [afterUse, within('P3D')],
                consequence: [{ action: 'delete' }, priced('10'), { action: 'acceptTracking' }],
              },
            ],
          }),
          on(DETAILS, undefined, { duty: [{ action: 'obtainConsent', timeInterval: 'P1M' }, { action: 'logUsage' }] }),
          on(ORDER, undefined, { duty: [{ action: 'inform' }, priced('5', { assignee: 'urn:example:sponsor' })] }),
          on(EXPORT, undefined, {
            duty: [{ action: 'watermark', constraint: [afterUse, where('dateTime', 'lt', '2024-02-15')] }],
          }),
        ],
        prohibition: [
          on(BROWSING, [forAds], { remedy: [{ action: 'delete' }] }),
          on(REPORT, undefined, { remedy: [priced('25', { unit: 'EUR' })] }),
        ],
        conflict: 'prohibit',
      },
    },
    intents: [SEARCH, SEARCH, DETAILS, DETAILS, ORDER, EXPORT, REPORT],
    agents: [{}, {}, {}],
    request: purposes,
  },
  obligations: {
    versions: { start: obligations('P7D'), '2023-12-30T12:00:00Z': obligations('P9D') },
    intents: [SEARCH],
    agents: [{}, {}],
    request: purposes,
    rushes: ['2023-12-31T09:00:00Z'],
  },
  channels: {
    versions: {
      start: {
        permission: [
          on(SEARCH, undefined, { duty: [{ action: 'signPayload' }, priced('0.002')] }),
          on(DETAILS, [where('trustChannel', 'isAnyOf', ['mtls', 'private-api'])]),
          on(ORDER, [where('trustChannel', 'eq', 'signed-envelope')]),
          on(REPORT, undefined, { duty: [priced('0.05')] }),
        ],
      },
    },
    intents: [SEARCH, DETAILS, ORDER],
    agents: [{}, {}, {}],
    request: (random) => ({
      trust: random.pick([{ channel: 'mtls', principal: 'CN=agent' }, { channel: 'private-api' }, undefined]),
    }),
  },
};
