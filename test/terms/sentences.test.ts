import { describeTerms } from '../../src/domain/terms/describe.js';
import { is, pay, SEARCH, termsOf } from './customer.js';

const count = (operator, calls, unit = 'month') => is('count', operator, calls, unit);
const tier = (constraint, price = undefined, uid = undefined) => ({
  uid,
  action: 'execute',
  target: SEARCH.uid,
  constraint,
  duty: price ? [pay(price)] : [],
});
const said = async (...permission) => describeTerms(await termsOf({ permission })).join(' ');
const FREE = tier([count('lteq', 5, 'minute'), count('lteq', 1000)]);

test('a fee is said to be due only for months with a call, and to set the period of its limit', async () => {
  const duty = [pay('49', { timeInterval: 'P1M' })];
  expect(await said({ ...FREE, duty })).toMatch(
    /due only for months with a call.* calls a month starts again with the period that the fee/,
  );
  expect(await said({ ...tier([count('lteq', 5, 'day')]), duty })).not.toContain('starts again');
});

test('tiers are said to be cumulative or to stack, as they are counted', async () => {
  const thresholds = await said(tier([count('lteq', 10)]), tier([count('gt', 10), count('lteq', 30)], '1', 'urn:b'));
  expect(thresholds).toMatch(/more than 10 and .* at most 30\..*tiers are cumulative/);
  expect(await said(tier([count('lteq', 10)]), tier([count('lteq', 30)], '1'))).toContain('tiers are cumulative');
  const stacked = await said(tier([count('lteq', 10)], undefined, 'urn:a'), tier([count('lteq', 30)], '1', 'urn:b'));
  expect(stacked).toContain('the 30 calls to search a month come on top of the 10 before them');
});

test('a burst is said to be charged only where a paid rule would take it', async () => {
  expect(await said(FREE, tier([], '1'))).toContain('A burst of more than 5 calls to search a minute is not refused');
  expect(await said(FREE, tier([count('gt', 1000)], '1'))).not.toContain('burst');
  expect(await said(FREE, tier([count('lteq', 5, 'minute')], '1'))).not.toContain('burst');
});

test('a window is said with its length and its zone', async () => {
  expect(
    await said(tier([count('lteq', 5, 'PT15M'), { ...count('lteq', 100, 'day'), timeZone: 'Asia/Tokyo' }])),
  ).toContain('5 times every 15 minutes and 100 times a day (Asia/Tokyo)');
});
