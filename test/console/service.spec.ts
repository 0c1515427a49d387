import { writeFile } from 'node:fs/promises';
import { expect, test } from './fixtures.js';

test('an intent shows where its calls go, and which parameters it needs', async ({ page, visitor, authority }) => {
  const uid = 'example.com:private:v1';
  const input_parameters = [
    { name: 'first', type: 'string', required: true },
    { name: 'second', type: 'string' },
  ];
  await authority.addIntent(uid, { upstream: 'https://inside.example.com/private', input_parameters });
  await visitor.signIn(authority, '/service');
  await expect(page.getByRole('row', { name: uid })).toContainText('POST https://inside.example.com/private');
  await visitor.press(`Edit ${uid}`);
  await expect(visitor.dialog.getByLabel('Endpoint')).toHaveAccessibleDescription(/inside\.example\.com/);
  await visitor.press('Remove parameter 1');
  await expect(visitor.dialog.getByLabel('Required')).not.toBeChecked();
});

test('a mended file is chosen again, and a long list is searched', async ({ page, visitor, authority }, info) => {
  const file = info.outputPath('openapi.json');
  async function choose(operations) {
    const get = (at) => ({ operationId: `list${at}`, summary: 'Lists.', responses: { 200: { description: 'OK' } } });
    const paths = Object.fromEntries(Array.from({ length: operations }, (_, at) => [`/list${at}`, { get: get(at) }]));
    const servers = [{ url: 'https://lists.example.com' }];
    await writeFile(file, JSON.stringify({ openapi: '3.0.3', info: { title: 'Lists', version: '1' }, servers, paths }));
    const [chooser] = await Promise.all([page.waitForEvent('filechooser'), visitor.press('Document')]);
    await chooser.setFiles(file);
  }
  await visitor.signIn(authority, '/service');
  await visitor.press('Import');
  await choose(1);
  await expect(visitor.dialog).toContainText('Import 1 intent');
  await choose(30);
  await visitor.confirm('Import 30 intents');

  await visitor.press('Show more');
  await page.getByRole('searchbox', { name: 'Find an intent' }).fill('list29');
  await expect(page.getByRole('table', { name: 'Intents' }).locator('tbody tr')).toHaveCount(1);
});
