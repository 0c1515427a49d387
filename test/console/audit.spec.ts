import { generateKeyPairSync } from 'node:crypto';
import { formatVerifierKey, noteSigner } from '../../src/lib/merkle/note.js';
import { Agent } from '../support/agent.js';
import { atMost, permitting, priced, SEARCH, where } from '../support/policies.js';
import { expect, pathOf, test } from './fixtures.js';

const DEADLINE = { action: 'attribute', constraint: [where('elapsedTime', 'lteq', 'PT1S')] };

let agent;
let allowed;

test.beforeAll(async ({ authority }) => {
  await (await Agent.under(authority, permitting({ duty: [DEADLINE] }))).call(SEARCH);
  agent = await Agent.under(authority, permitting({ constraint: [atMost(30)], duty: [priced('0.02')] }));
  allowed = await agent.call(SEARCH, { trust: { channel: 'mtls' }, context: { spatial: 'Zürich 🏔' } });
  for (let call = 1; call < 33; call++) await agent.call(SEARCH);
  await authority.must('POST', '/v1/outcomes', { record: allowed.record, outcome: 'failed' });
});

test('records are filtered and paged, and the address keeps the view', async ({ page, visitor, authority }) => {
  const rows = page.getByRole('table', { name: 'Records' }).locator('tbody tr');
  await visitor.signIn(authority, '/audit');
  await visitor.fill({ Agent: agent.id }, page);
  await page.keyboard.press('Enter');
  await page.getByLabel('Verdict').selectOption('Denied');
  await expect(rows).toHaveCount(3);
  await expect(rows.first()).toContainText('quota');
  await visitor.press('More filters');
  await visitor.inspect();

  await page.getByLabel('Verdict').selectOption('Allowed');
  await expect(rows).toHaveCount(25);
  await visitor.press('Older');
  await expect(rows).toHaveCount(5);
  await expect(page).toHaveURL(new RegExp(`agent_id=${agent.id}&allowed=true&after=\\d+$`));
  await page.reload();
  await expect(rows.last()).toContainText(`#${allowed.record}`);
  await visitor.press('Newer');
  await expect(rows).toHaveCount(25);
  expect((await visitor.download('These records as CSV')).text.trim().split('\n')).toHaveLength(31);

  const { path } = await visitor.download('Export the ledger');
  expect(await authority.command('verify', path, '--key', await authority.must('GET', '/v1/ledger/key'))).toMatchObject(
    { code: 0 },
  );

  await visitor.press('Clear the filters');
  await expect(page.getByRole('search').getByLabel('Agent').first()).toHaveValue('');
});

test('one record shows its whole line, and its proof is checked in the browser', async ({
  page,
  visitor,
  authority,
}) => {
  await visitor.signIn(authority, `/audit/${allowed.record}`);
  await expect(page.getByRole('region', { name: /^The line/ })).toContainText(
    /Signed terms.*30 times.*Token.*Decision.*Allowed.*Zürich.*Charge0.02 USD.*failed, and 0.02 USD was credited/,
  );
  await expect(visitor.region('Trust')).toContainText(/Declared.*no claim.*Verifiedcredentialed.*Attestedmtls/);
  const proof = visitor.region('Proof');
  await expect(proof).toContainText('Verified in this browser');
  await visitor.inspect();
  expect((await visitor.download('Receipt')).text).toContain(`c2sp.org/tlog-proof@v1\nindex ${allowed.record}\n`);

  const key = await authority.must('GET', '/v1/ledger/key');
  const anothersKey = formatVerifierKey(noteSigner(key.split('+')[0], generateKeyPairSync('ed25519').privateKey));
  await proof.getByRole('textbox').fill(anothersKey);
  await expect(proof).toContainText('The proof does not hold');
  await proof.getByRole('textbox').fill(key);
  await expect(proof).toContainText('signed by your copy of the key');

  const alterations = [
    ['', (text) => text.replace('0.02', '0.01'), 'does not prove'],
    ['/proof', (text) => text.replace(/(\n\n.+\n)\d+/, '$1999999'), 'does not match the text'],
  ];
  for (const [suffix, alter, cause] of alterations) {
    const route = `/v1/records/${allowed.record}${suffix}`;
    const body = alter((await authority.admin('GET', route)).text);
    await page.route(`**${route}`, (request) => request.fulfill({ body }), { times: 1 });
    await page.reload();
    await expect(proof).toContainText(cause);
  }
});

test("an agent's report can be read and downloaded", async ({ page, visitor, authority }) => {
  await visitor.signIn(authority, pathOf(agent, 'report'));
  await expect(page.getByRole('group', { name: 'Denied' })).toContainText('3');
  await expect(page.getByRole('group', { name: 'Charged' })).toContainText('0.58 USD');
  expect((await visitor.download('CSV')).text).toContain('UIM-AUZ-005');
  await visitor.inspect();
});

test('the overview shows the traffic, and leads to what needs attention', async ({ page, visitor, authority }) => {
  await expect.poll(async () => (await authority.must('GET', '/v1/overview')).overdue_duties.count).toBe(1);
  const { calls } = await authority.must('GET', '/v1/overview');
  await visitor.signIn(authority);
  await expect(page.getByRole('group', { name: 'Allowed' }).locator('.figure')).toHaveText(String(calls.allowed));
  await expect(visitor.region('Busiest agents')).toContainText(`${agent.id}30 allowed, 3 denied`);
  await expect(visitor.region('Denials by reason')).toContainText('quota');
  for (const chart of ['Calls', /^Charges in [A-Z]{3}$/])
    await expect(visitor.region(chart).locator('.recharts-bar-rectangle path').first()).toBeVisible();
  await visitor.inspect();
  await page.getByRole('status').filter({ hasText: '1 duty is overdue' }).getByRole('link').click();
  await expect(page.getByRole('row', { name: 'Attribute' })).toBeVisible();

  const brief = permitting({ duty: [DEADLINE] });
  for (let more = 0; more < 5; more++) await (await Agent.under(authority, brief)).call(SEARCH);
  await (await Agent.under(authority, permitting({ duty: [{ action: 'obtainConsent' }] }))).call(SEARCH);
  await expect.poll(() => authority.all('/v1/duties?state=violated')).toHaveLength(6);
  await visitor.visit('/');
  await page.getByRole('link', { name: 'See them all' }).click();
  await expect(page.getByRole('table', { name: 'Duties' }).locator('tbody tr')).toHaveCount(6);
});
