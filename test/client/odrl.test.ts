import { Policy, PolicyError } from '../../src/sdk/odrl/index.js';
import { permitting, policyOf, where } from '../support/policies.js';

const CALL = { action: 'execute', target: 'https://example.com/a' };

test('text, bytes and parsed JSON give the same policy', async () => {
  const document = permitting({ target: CALL.target });
  const text = `\ufeff${JSON.stringify(document, null, 2).replaceAll('\n', '\r\n')}`;
  for (const source of [document, text, Buffer.from(text)]) {
    const policy = await Policy.read(source);
    expect([policy.allows(CALL), policy.allows({ ...CALL, target: 'https://example.com/b' })]).toEqual([true, false]);
    expect(policy.describe()).toEqual([expect.stringContaining(CALL.target)]);
  }
});

test('the time is now, unless the world gives one', async () => {
  const policy = await Policy.read(permitting({ constraint: [where('dateTime', 'lt', '2020-01-01T00:00:00Z')] }));
  expect(policy.allows(CALL)).toBe(false);
  expect(policy.explain(CALL, { now: '2019-06-01T00:00:00Z' })).toMatchObject({
    allowed: true,
    rules: [{ active: true }],
  });
  expect(() => policy.allows(CALL, { now: 'yesterday' })).toThrow('`now`');
  expect(() => policy.allows({ action: 'execute' })).toThrow('`target`');
});

test('a misspelt prohibition is a fault with its place, unless the reading is lenient', async () => {
  const document = permitting({}, { prohibition: [{ action: 'exceute' }] });
  const error = await Policy.read(document).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(PolicyError);
  expect(error.faults).toMatchObject([{ pointer: '/prohibition/0/action' }]);
  expect(error.message).toMatch(/^\d+:\d+ .*exceute/);
  expect((await Policy.read(document, { lenient: true })).warnings).toContainEqual(
    expect.objectContaining({ pointer: '/prohibition/0/action' }),
  );
});

test('a parent comes from `findParent`', async () => {
  const uid = 'https://example.com/parent';
  const child = policyOf({ inheritFrom: uid });
  await expect(Policy.read(child)).rejects.toThrow(PolicyError);
  const findParent = (iri) => (iri === uid ? JSON.stringify({ ...permitting(), uid }) : undefined);
  expect((await Policy.read(child, { findParent })).allows(CALL)).toBe(true);
});
