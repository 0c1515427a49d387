import { calculateJwkThumbprint } from 'jose';
import { Agent } from '../support/agent.js';
import { atMost, permitting, priced, SEARCH, where } from '../support/policies.js';
import { expect, pathOf, test } from './fixtures.js';

test('an agent is approved by its fingerprint, given billing, and suspended', async ({ page, visitor, authority }) => {
  await authority.publish('default', permitting({ constraint: [atMost(10)], duty: [priced('0.5')] }));
  const agent = new Agent(authority, { id: 'newcomer' });
  expect((await agent.apply()).status).toBe(403);

  await visitor.signIn(authority);
  await page.getByRole('link', { name: 'See the requests' }).click();
  await expect(visitor.region('Awaiting approval')).toBeVisible();
  await visitor.inspect();
  await visitor.press('Approve newcomer');
  await expect(visitor.dialog).toContainText(await calculateJwkThumbprint(agent.publicKey.export({ format: 'jwk' })));
  await visitor.inspect();
  await visitor.confirm('Approve this key');
  agent.pat = await agent.token();
  expect((await agent.call(SEARCH)).status).toBe(402);

  await page.getByRole('searchbox', { name: 'Find an agent' }).fill('NEWC');
  await page.getByRole('link', { name: 'newcomer' }).click();
  await visitor.press('Edit');
  await visitor.dialog.getByLabel('Billing', { exact: true }).selectOption('Invoice');
  await visitor.fill({ 'Billing account': 'account-7', 'Credit limit': '1' });
  await authority.must('PATCH', agent.path, { groups: ['urn:example:set-meanwhile'] });
  await visitor.confirm('Save');
  await expect(visitor.region('Terms and billing')).toContainText('urn:example:set-meanwhile');
  for (const status of [200, 200, 402]) expect((await agent.call(SEARCH)).status).toBe(status);
  await page.reload();
  await expect(visitor.region('Usage against limits')).toContainText(/default, version \d.*2 of 10 in all/);
  await expect(page.getByRole('group', { name: 'Owes' })).toContainText('1 USD');
  await visitor.inspect();

  await visitor.tab('Statement');
  await expect(page.getByRole('row', { name: SEARCH })).toContainText(/20.50 USD1 USD$/);
  expect((await visitor.download('CSV')).text).toContain(`newcomer,`);
  await visitor.press('Record a payment');
  await visitor.fill({ Amount: '0.75', Reference: 'invoice-1' });
  await visitor.press('Record the payment');
  await expect(visitor.dialog).toContainText('now owes 0.25 USD');
  await visitor.confirm('Done');
  await visitor.inspect();

  await visitor.press('Suspend');
  await visitor.confirm('Suspend');
  expect((await agent.call(SEARCH)).code).toBe('UIM-AUT-007');
});

test('a token is shown once, and revoked after seeing how many that ends', async ({ page, visitor, authority }) => {
  const agent = await Agent.under(authority, permitting());
  for (let more = 0; more < 15; more++) await authority.must('POST', `${agent.path}/tokens`, {});
  await visitor.signIn(authority, pathOf(agent, 'tokens'));
  await visitor.press('Issue a token');
  await visitor.press('Issue the token');
  const token = await page.getByRole('textbox', { name: 'The new token' }).innerText();
  await visitor.confirm('Done');
  expect(await page.content()).not.toContain(token);
  expect((await authority.authorize(token, SEARCH)).allowed).toBe(true);

  const rows = page.getByRole('table', { name: 'Tokens' }).locator('tbody tr');
  await visitor.press('Show more');
  await expect(rows).toHaveCount(17);
  await rows.first().getByRole('button').click();
  await expect(visitor.dialog).toContainText('This ends 1 live token');
  await visitor.fill({ Reason: 'It leaked.' });
  await visitor.confirm('Revoke');
  expect((await authority.authorize(token, SEARCH)).allowed).toBe(false);
  await visitor.inspect();

  await visitor.press('Revoke all');
  await expect(visitor.dialog).toContainText('This ends 16 live tokens');
  expect((await agent.call(SEARCH)).allowed).toBe(true);
  await visitor.fill({ Reason: 'The contract ended.' });
  await visitor.confirm('Revoke');
  expect((await agent.call(SEARCH)).allowed).toBe(false);
});

test('a request to join appears while the page is open', async ({ page, visitor, authority }) => {
  await authority.publish('default', permitting());
  await page.clock.install();
  const listed = page.waitForResponse('**/v1/enrolments?*');
  await visitor.signIn(authority, '/agents/view');
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Agents');
  await (await listed).finished();
  await visitor.settle();
  await new Agent(authority, { id: 'latecomer' }).apply();
  await page.clock.fastForward(15_000);
  await visitor.press('Reject latecomer');
  await visitor.confirm('Reject');
});

test('a wait between calls has its length, and a payment the currency owed', async ({ page, visitor, authority }) => {
  const terms = { constraint: [where('timeInterval', 'eq', 'PT5M')], duty: [priced('2', { unit: 'EUR' })] };
  const agent = await Agent.under(authority, permitting(terms));
  await agent.call(SEARCH);
  await visitor.signIn(authority, pathOf(agent));
  await expect(visitor.region('Usage against limits')).toContainText('1 of 1 every 5 minutes');

  await visitor.tab('Statement');
  await page.getByLabel('Period').selectOption({ index: 3 });
  await expect(page.getByText('Nothing was charged in this period')).toBeVisible();
  await visitor.press('Record a payment');
  await expect(visitor.dialog.getByLabel('Currency')).toHaveValue('EUR');
});

test('a duty is confirmed', async ({ page, visitor, authority }) => {
  const agent = await Agent.under(authority, permitting({ duty: [{ action: 'obtainConsent' }] }));
  expect((await agent.call(SEARCH)).allowed).toBe(false);
  await visitor.signIn(authority, pathOf(agent, 'duties'));
  await visitor.press('Confirm the duty: Obtain consent');
  await visitor.fill({ Evidence: 'Signed on paper.' });
  await visitor.confirm('Confirm that it is met');
  await expect(page.getByRole('row', { name: 'Obtain consent' })).toContainText('Confirmed by the service');
  expect((await agent.call(SEARCH)).allowed).toBe(true);
  await visitor.inspect();
});
