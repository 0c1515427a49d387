import { Agent } from '../support/agent.js';
import { atMost, DETAILS, permitting, SEARCH, where } from '../support/policies.js';
import { expect, test } from './fixtures.js';

async function retype(page, text) {
  await page.getByRole('textbox', { name: 'The policy as JSON' }).press('ControlOrMeta+a');
  await page.keyboard.insertText(text);
}

const asJson = (page) => page.getByRole('radiogroup', { name: 'Edit as' }).getByText('JSON').click();
const publishedAs = async (authority, name) => JSON.parse((await authority.must('GET', `/v1/policies/${name}`)).text);

test('a new policy is written in the form, tried and published', async ({ page, visitor, authority }) => {
  await visitor.signIn(authority, '/policies/_new');
  await visitor.fill({ Name: 'partners' }, page);
  await visitor.inspect();
  await visitor.press('Open in the editor');

  await page.getByLabel('Charge a price').check();
  await visitor.fill({ 'Limit 1': '3', Price: '0.125', 'First day': '2020-01-01', 'Last day': '2099-12-31' }, page);
  for (const [label, text] of [
    ['Purposes', 'research'],
    ['Who', 'urn:example:partners'],
  ]) {
    await visitor.fill({ [label]: text }, page);
    await page.keyboard.press('Enter');
  }
  await visitor.fill({ 'Which intents': 'search' }, page);
  await page.getByRole('listbox').getByRole('option', { name: SEARCH }).click();
  await page.keyboard.press('Escape');
  for (const words of ['3 times a minute', '0.125 USD', 'research', 'partners', 'search', '2099']) {
    await expect(visitor.region('In plain words')).toContainText(words);
  }

  // The draft outlasts a reload.
  await page.reload();
  const { id } = await Agent.registered(authority, { groups: ['urn:example:partners'] });
  const trial = page.getByRole('tabpanel', { name: 'Try a request' });
  await trial.getByLabel('Intent').selectOption(SEARCH);
  await visitor.fill({ Agent: id, Purpose: 'research' }, trial);
  await visitor.press('Try it');
  await expect(trial).toContainText(/Allowed.*free-calls.*Charged 0.125 USD/);
  await visitor.inspect();
  await visitor.fill({ 'Calls in a row': '5' }, trial);
  await expect(trial).not.toContainText('Allowed');
  await visitor.press('Try it');
  await expect(trial).toContainText(/Denied.*This is call 4/);
  await visitor.press('Show /permission/0/constraint/0');
  await expect.poll(() => page.evaluate(() => getSelection().toString())).toMatch(/^\{[^{]*"rightOperand": 3,[^{]*\}$/);

  await visitor.press('Publish…');
  await visitor.confirm('Publish version 1');
  await expect(page.getByText('Version 1, published')).toBeVisible();
  expect((await publishedAs(authority, 'partners')).permission[0]).toMatchObject({
    target: [SEARCH],
    duty: [{ amount: '0.125' }],
  });
});

test('faults are marked in place, and stop publishing', async ({ page, visitor, authority }) => {
  await authority.publish('faulty', permitting());
  await visitor.signIn(authority, '/policies/faulty');
  await asJson(page);
  await expect(page.locator('.cm-line').first()).toHaveText('{');
  await page.locator('.cm-line').getByText('"execute"').dblclick();
  await page.keyboard.type('read');
  await expect(page.locator('.cm-line').filter({ hasText: 'action' })).toHaveText('"action": "read"');
  await retype(page, JSON.stringify(permitting({ constrant: [] }), null, 2));
  await expect(page.locator('.cm-lintRange-error')).toHaveText('"constrant"');
  await expect(visitor.region('In plain words')).toContainText(/Did you mean constraint\?.*Line 8/);
  await expect(page.getByRole('button', { name: 'Publish…' })).toBeDisabled();
  await visitor.inspect();

  // Parsing this in the browser would keep one key and hide the fault.
  await retype(page, JSON.stringify(permitting()).replace('{', '{"permission": [],'));
  await expect(visitor.region('In plain words')).toContainText('is repeated');
  await visitor.press('Discard');
  await visitor.confirm('Discard the draft');
  await expect(visitor.region('In plain words')).toContainText('No faults');
});

test('a change is compared, replayed and published, and the history shows who is bound', async ({
  page,
  visitor,
  authority,
}) => {
  const beyondTheForm = { prohibition: [{ action: 'sell' }] };
  const region = where('spatial', 'eq', 'DE');
  const agent = await Agent.under(authority, permitting({ constraint: [atMost(10), region] }, beyondTheForm));
  for (let call = 0; call < 5; call++) await agent.call(DETAILS, { context: { spatial: 'DE' } });
  await visitor.signIn(authority, `/policies/${agent.policyName}`);
  await visitor.fill({ 'Limit 1': '2' }, page);

  await visitor.tab('Changes');
  await expect(page.getByRole('tabpanel', { name: 'Changes' })).toContainText(
    /Removed.*10 times.*Added.*(2 times|twice)/,
  );
  await expect(page.locator('.cm-changedLine')).toContainText('"rightOperand": 2');
  await visitor.tab('Last week');
  await visitor.press('Replay last week');
  await expect(page.getByText('This draft changes 3 of last week’s 5 calls.')).toBeVisible({ timeout: 30_000 });

  await visitor.press('Publish…');
  await expect(visitor.dialog).toContainText('1 agent must sign again');
  await visitor.dialog.getByLabel('Grace period').selectOption('7 days');
  await visitor.confirm('Publish version 2');
  await expect(page.getByText('The grace period of version 1')).toBeVisible();
  expect(await publishedAs(authority, agent.policyName)).toEqual(
    permitting({ constraint: [atMost(2), region] }, beyondTheForm),
  );

  await visitor.tab('History');
  await expect(page.getByText('Nobody is bound to this version')).toBeVisible();
  await visitor.inspect();
  await page.getByRole('link', { name: /^Version 1/ }).click();
  await expect(visitor.region('Agents bound to it')).toContainText(agent.id);
});

test('a draft does not replace a version that its author has not seen', async ({ page, visitor, authority }) => {
  await authority.publish('contested', permitting({ constraint: [atMost(10)] }));
  await visitor.signIn(authority, '/policies/contested');
  await visitor.fill({ 'Limit 1': '20' }, page);
  await visitor.press('Publish…');
  await authority.publish('contested', permitting({ constraint: [atMost(30)] }));
  await visitor.press('Publish version 2');
  await expect(visitor.dialog).toContainText('changed since you opened it');
  await visitor.confirm('Cancel');
  await expect(page.getByText('Version 2 was published after you began this draft')).toBeVisible();
  expect((await authority.must('GET', '/v1/policies/contested')).version).toBe(2);

  // This version comes before the edit, so the draft's own review already counts it.
  await authority.publish('contested', permitting({ constraint: [atMost(40)] }));
  await visitor.fill({ 'Limit 1': '21' }, page);
  await visitor.press('Publish…');
  await visitor.press('Publish version 4');
  await expect(visitor.dialog).toContainText('changed since you opened it');
  await visitor.confirm('Cancel');
  await expect(page.getByText('Version 3 was published after you began this draft')).toBeVisible();
  await visitor.press('Publish…');
  await expect(visitor.dialog).toContainText(/Removed.*40 times/);
  await visitor.confirm('Publish version 4');
});
