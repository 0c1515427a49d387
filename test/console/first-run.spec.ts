import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { expect, test } from './fixtures.js';

const OPENAPI = `openapi: 3.0.3
info: { title: Shop, version: "1" }
servers: [{ url: "https://shop.example.com" }]
paths:
  /orders:
    get: { operationId: listOrders, summary: Lists orders., responses: { "200": { description: OK } } }
`;

let empty;
test.beforeAll(async () => (empty = await Authority.start()));
test.afterAll(() => empty.stop());

test('from nothing to a first allowed call', async ({ page, visitor }) => {
  await visitor.signIn(empty);
  await expect(page.getByText('No calls in this period')).toBeVisible();
  await visitor.inspect();
  for (const [section, advice] of [
    ['Policies', 'No policy is published'],
    ['Agents', 'No agent is registered'],
    ['Service', 'There are no intents'],
  ]) {
    await page.getByRole('link', { name: section }).click();
    await expect(page.getByText(advice)).toBeVisible();
  }

  await page.getByRole('link', { name: 'Get started' }).click();
  await visitor.press('Describe the service');
  await visitor.fill({ Name: 'Shop', Description: 'Sells things.', URL: 'shop' });
  await visitor.press('Save');
  await expect(visitor.dialog.getByLabel('URL')).toHaveAccessibleDescription(/must be an http or https URL/);
  await visitor.expectFailedRequests('400');
  await visitor.inspect();
  await visitor.fill({ URL: 'https://shop.example.com' });
  await visitor.confirm('Save');

  await visitor.press('Add an intent');
  await visitor.fill({ 'Intent id': 'shop.example.com:search:v1', Description: 'Searches.' });
  await visitor.press('Add a parameter');
  await visitor.fill({ 'Name of parameter 1': 'query' });
  await visitor.confirm('Save the intent');
  expect((await empty.must('GET', '/v1/intents/shop.example.com:search:v1')).input_parameters).toMatchObject([
    { name: 'query' },
  ]);

  await visitor.press('Import');
  await visitor.dialog
    .locator('input[type=file]')
    .setInputFiles({ name: 'shop.yaml', mimeType: 'text/yaml', buffer: Buffer.from(OPENAPI) });
  await expect(visitor.dialog.getByRole('row', { name: /GET \/orders/ })).toContainText('Created');
  expect(await empty.all('/v1/intents')).toHaveLength(1);
  await visitor.inspect();
  await visitor.confirm('Import 1 intent');
  await expect(visitor.region('Add intents')).toContainText('2 intents');

  await visitor.press('Choose a policy');
  await page.getByRole('radio', { name: 'Pay per call' }).check();
  await expect(visitor.dialog).toContainText('0.01 USD a call');
  await visitor.confirm('Publish');

  const agent = new Agent(empty, { id: 'first-agent' });
  await visitor.press('Add an agent');
  await visitor.fill({ 'Agent id': agent.id, 'Public key': agent.pem });
  await visitor.confirm('Add the agent');
  expect((await agent.apply()).status).toBe(200);
  await visitor.inspect();

  await visitor.press('Make a test call');
  await visitor.press('Sign and call');
  await expect(visitor.dialog).toContainText(/Allowed.*charged 0.01 USD/);
  await visitor.confirm('Done');
  await page.getByRole('link', { name: 'Go to the overview' }).click();
  await expect(page.getByRole('group', { name: 'Allowed' })).toContainText('1100% of calls');
  await expect(page.getByRole('link', { name: 'Get started' })).toBeHidden();
  expect(await empty.all('/v1/agents?status=suspended')).toMatchObject([
    { id: expect.stringMatching(/^console-test-/) },
  ]);
});

test('the API reference renders', async ({ page, visitor }) => {
  await page.goto(`${empty.url}/docs`);
  await expect(page.getByText('Decide, count, charge and record a call').first()).toBeVisible();
  expect(visitor.complaints).toEqual([]);
});
