import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { freePort, launch } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';
import { until } from '../support/time.js';

const folder = scratchFolder();

test('demo --serve keeps a lived-in server up until it is interrupted, and leaves nothing behind', async () => {
  const port = await freePort();
  const { child, ended } = launch(['demo', '--serve', '--json'], { PORT: String(port), TMPDIR: folder });
  try {
    const [line] = await Promise.race([once(child.stdout, 'data'), ended.then(({ stderr }) => [stderr])]);
    expect(String(line)).toContain(`"console_url":"http://127.0.0.1:${port}/console"`);
    const { url, admin_key, auditor_key } = JSON.parse(line);
    const get = async (path, key = auditor_key) =>
      (await fetch(`${url}/v1/${path}`, { headers: { authorization: `Bearer ${key}` } })).json();
    expect((await get('api-keys/current', admin_key)).role).toBe('admin');
    expect((await get('api-keys/current')).role).toBe('auditor');

    const overview = await get('overview');
    expect(overview).toMatchObject({
      setup: { service_described: true, intents: 5, policies: 6, agents: 9, call_allowed: true },
      charges: [{ currency: 'EUR', amount: '49' }, { currency: 'USD' }],
      overdue_duties: { items: expect.arrayContaining([expect.objectContaining({ action: 'attribute' })]) },
      awaiting_approval: { count: 1 },
    });
    expect(overview.denials.map(({ code }) => code)).toEqual(
      expect.arrayContaining(['UIM-AUT-001', 'UIM-AUT-007', 'UIM-AUZ-007', 'UIM-POL-002']),
    );
    expect((await get('policies/default')).version).toBe(2);
    expect((await get('duties?state=pending&agent_id=review-digest.example.org')).items).toHaveLength(1);
    expect((await get('records?kind=outcome')).items[0].credits).toEqual([{ amount: '0.01', currency: 'USD' }]);
    expect((await get('records?kind=payment')).items).toHaveLength(1);
    await until(async () => (await get('overview')).calls.allowed > overview.calls.allowed);

    expect(readdirSync(folder)).toHaveLength(1);
    child.kill('SIGINT');
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
    expect(readdirSync(folder)).toEqual([]);
  } finally {
    child.kill('SIGKILL');
  }
});
