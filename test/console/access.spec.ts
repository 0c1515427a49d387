import { Agent } from '../support/agent.js';
import { ADMIN_KEY } from '../support/authority.js';
import { permitting, SEARCH, where } from '../support/policies.js';
import { expect, pathOf, test } from './fixtures.js';

const newKey = (authority, role, name = role) => authority.must('POST', '/v1/api-keys', { name, role });

test('only a key that can read signs in, and it lasts only in this tab', async ({ page, visitor, authority }) => {
  await page.goto(`${authority.url}/console/settings`);
  for (const [key, cause] of [
    ['wrong', /API key/],
    [(await newKey(authority, 'enforcer')).key, /enforcer’s key/],
  ]) {
    await page.getByLabel('API key').fill(key);
    await visitor.press('Sign in');
    await expect(page.getByRole('alert')).toContainText(cause);
  }
  await visitor.expectFailedRequests('401');
  await visitor.inspect();

  await visitor.signIn(authority, '/settings');
  const other = await page.context().newPage();
  await other.goto(page.url());
  await expect(other.getByRole('heading', { name: 'Sign in' })).toBeVisible();
  await visitor.press('Sign out');
  expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain(ADMIN_KEY);
  await expect(page.getByRole('heading', { name: 'Sign in' })).toBeVisible();
});

test('keys are made, revoked, rotated and withdrawn, by keyboard too', async ({ page, visitor, authority }) => {
  const tabTo = async (target) => {
    for (
      let presses = 0;
      presses < 40 && !(await target.evaluate((element) => element === document.activeElement));
      presses++
    ) {
      await page.keyboard.press('Shift+Tab');
    }
    await expect(target).toBeFocused();
  };
  await visitor.signIn(authority, '/policies');
  await tabTo(page.getByRole('link', { name: 'Settings' }));
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { name: 'Settings' })).toBeFocused();
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect(visitor.dialog.getByLabel('Name')).toBeFocused();
  await page.keyboard.type('Finance');
  await page.keyboard.press('Enter');
  const key = await page.getByRole('textbox', { name: 'The new key' }).innerText();
  await visitor.inspect();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('button', { name: 'Make a key' })).toBeFocused();
  const whoIs = () => authority.request('GET', '/v1/api-keys/current', undefined, key);
  expect((await whoIs()).body).toMatchObject({ name: 'Finance', role: 'auditor' });
  await visitor.press('Revoke the key Finance');
  await visitor.confirm('Revoke');
  expect((await whoIs()).status).toBe(401);

  await visitor.press('Rotate the token key');
  await visitor.confirm('Rotate');
  const newest = page.getByRole('table', { name: 'Signing keys' }).locator('tbody tr').first();
  await expect(newest).toContainText('Pending');
  await newest.getByRole('button').click();
  await visitor.confirm('Withdraw');
  await expect(newest).toContainText('Withdrawn');
  await visitor.inspect();
});

test('a failure says what to do, and a revoked key is signed out', async ({ page, visitor, authority }) => {
  const { id, key } = await newKey(authority, 'admin');
  await visitor.signIn(authority, '/nowhere', key);
  await expect(page.getByText('There is nothing at this address')).toBeVisible();
  await page.route('**/v1/records?*', (request) => request.abort());
  await page.getByRole('link', { name: 'Audit' }).click();
  await expect(page.getByRole('alert')).toContainText('The server cannot be reached');
  await page.unrouteAll();
  await visitor.press('Try again');
  await expect(page.getByRole('table', { name: 'Records' })).toBeVisible();
  await visitor.expectFailedRequests('ERR_FAILED');

  await authority.must('DELETE', `/v1/api-keys/${id}`);
  await page.getByRole('link', { name: 'Settings' }).click();
  await expect(page.getByText('The server no longer accepts your key')).toBeVisible();
  await page.waitForLoadState('networkidle');
  await visitor.expectFailedRequests('401');
});

test.describe('on a tablet, with markup in every name', () => {
  test.use({ viewport: { width: 768, height: 1024 } });

  const MARKUP = '<img src=x id=injected>&amp;"/%2F?#';
  const READING =
    /^(Menu|Copy the .*|Try it|More facts|Search|More filters|Newer|Older|Show more|CSV|JSON|Receipt|Record|These records as CSV|Export the ledger|Verifier key|Checkpoint)$/;

  test('an auditor reads it all as text, and sees no control that changes anything', async ({
    page,
    visitor,
    authority,
  }) => {
    await authority.must('PUT', '/v1/service', {
      'service-info': { name: MARKUP, description: MARKUP, service_url: 'https://example.com' },
    });
    await authority.addIntent('example.com:markup:v1', { description: MARKUP });
    const terms = permitting({ constraint: [where('purpose', 'eq', MARKUP)], duty: [{ action: 'obtainConsent' }] });
    const { digest } = await authority.publish('markup', terms);
    const agent = await Agent.registered(authority, { policies: ['markup'], groups: [MARKUP] }, { id: MARKUP });
    agent.pat = await Object.assign(agent, { digest }).token({ purpose: MARKUP });
    const { record } = await agent.call(SEARCH, { context: { spatial: MARKUP } });
    await authority.publish('default', permitting());
    await new Agent(authority, { id: `waiting ${MARKUP}` }).apply();

    await visitor.signIn(authority, '', (await newKey(authority, 'auditor', MARKUP)).key);
    const tabs = ['summary', 'tokens', 'statement', 'duties', 'report'].map((tab) => pathOf(agent, tab));
    const policies = ['/policies', '/policies/markup', '/policies/markup?tab=history'];
    for (const path of ['/', ...policies, '/agents', ...tabs, '/audit', `/audit/${record}`, '/service', '/settings']) {
      await visitor.visit(path);
      await expect(page.getByRole('main'), path).toContainText(MARKUP.slice(0, 28));
      await expect(page.locator('#injected')).toHaveCount(0);
      const names = await page
        .getByRole('button')
        .evaluateAll((buttons) => buttons.map((button) => button.ariaLabel ?? button.textContent));
      expect
        .soft(
          names.filter((name) => !READING.test(name)),
          path,
        )
        .toEqual([]);
      await expect(page.getByRole('link', { name: /New policy|Get started|setting up/ })).toHaveCount(0);
      await visitor.expectToFit();
    }

    await visitor.press('Menu');
    await page.getByRole('link', { name: 'Policies' }).click();
    await visitor.inspect();
    await page.getByRole('link', { name: 'markup' }).click();
    await expect(page.getByRole('textbox', { name: 'The policy as JSON' })).toHaveAttribute('aria-readonly', 'true');
    await visitor.press('Try it');
    await expect(page.getByRole('alert')).toContainText('Denied');
    await visitor.visit('/service');
    await visitor.inspect();
  });
});
