import { EVERYONE } from '../../src/lib/odrl/vocabulary.js';
import { comparing, CONTEXT, modelOf, parentsAmong, permitting, policyWith, read, SEARCH } from './reading.js';

const ids = (list: { id: string }[]) => list.map(({ id }) => id);
const attribution = { uid: 'urn:duty:credit', action: 'attribute' };

test("a policy's own values join each rule's, with a warning where that widens it", async () => {
  const { policy, warnings } = await read(
    policyWith({ target: 'urn:a', action: 'read', permission: [{ target: 'urn:b' }, {}] }),
  );
  expect(policy.permissions.map(({ targets }) => ids(targets))).toEqual([['urn:b', 'urn:a'], ['urn:a']]);
  expect(warnings).toMatchObject([
    { pointer: '/permission/0/target', message: expect.stringContaining('covers both') },
  ]);
});

test('a duty that permissions share is one object, however it is shared', async () => {
  const permission = (duty?: unknown) => ({ action: 'use', duty });
  for (const document of [
    policyWith({ duty: attribution, permission: [permission(), permission()] }),
    policyWith({ permission: [permission(attribution), permission(attribution)] }),
    policyWith({ permission: [permission([attribution.uid, attribution.uid]), permission(attribution)] }),
  ]) {
    const [first, second] = (await modelOf(document)).permissions;
    expect(first.duties).toHaveLength(1);
    expect(first.duties[0]).toBe(second.duties[0]);
  }
});

test("a duty shared by different assignees does not become the first one's", async () => {
  const permission = ['ann', 'bo'].map((assignee) => ({ action: 'use', assignee }));
  expect((await modelOf(policyWith({ duty: attribution, permission }))).permissions[1].duties[0].assignees).toEqual([]);
});

test('the public is everyone, unless it is refined', async () => {
  const assigneesOf = async (assignee: object) => (await modelOf(permitting({ assignee }))).permissions[0].assignees;
  expect(await assigneesOf([{ uid: EVERYONE, role: 'assignee' }, 'ann'])).toEqual([]);
  expect(await assigneesOf({ source: EVERYONE, refinement: comparing('spatial', 'eq', 'FR') })).toHaveLength(1);
});

test('a refinement on an action in one rule does not reach another', async () => {
  const limited = (calls: number) => ({
    action: { id: 'odrl:execute', refinement: comparing('count', 'lteq', calls) },
  });
  const { permissions } = await modelOf(
    policyWith({ permission: [limited(1), limited(2), { action: 'odrl:execute' }] }),
  );
  expect(permissions.map(({ actions }) => actions[0].refinements)).toMatchObject([
    [{ values: [{ decimal: '1' }] }],
    [{ values: [{ decimal: '2' }] }],
    [],
  ]);
});

test('links, memberships and actions stated beside the policy are read', async () => {
  const policy = await modelOf({
    '@context': CONTEXT,
    '@graph': [
      { uid: 'urn:terms', permission: { action: 'urn:train' } },
      { uid: SEARCH, hasPolicy: 'urn:terms', partOf: 'urn:catalogue' },
      { uid: 'urn:ann', assigneeOf: 'urn:terms' },
      { uid: 'urn:train', includedIn: 'odrl:derive' },
    ],
  });
  expect(policy.permissions).toMatchObject([{ targets: [{ id: SEARCH }], assignees: [{ id: 'urn:ann' }] }]);
  expect([...policy.memberships, ...policy.actionParents]).toEqual([
    [SEARCH, ['urn:catalogue']],
    ['urn:train', 'derive'],
  ]);
});

test('lenient reading takes unknown bare words as names, but still no unknown key', async () => {
  const document = permitting({ action: 'train', constraint: comparing('tier', 'eq', 'gold') });
  expect((await read(document)).faults).toHaveLength(2);
  const { policy, warnings } = await read(document, { lenient: true });
  expect(policy.permissions).toMatchObject([{ actions: [{ id: 'train' }], constraints: [{ leftOperand: 'tier' }] }]);
  expect(warnings).toHaveLength(2);
  expect((await read(permitting({ constraints: [] }), { lenient: true })).policy).toBeUndefined();
});

describe('inheritance', () => {
  const base = {
    uid: 'urn:base',
    assigner: 'urn:shop',
    conflict: 'perm',
    prohibition: { target: SEARCH, action: 'sell' },
  };
  const middle = { uid: 'urn:middle', inheritFrom: 'urn:base/v1', obligation: { action: 'reviewPolicy' } };
  const parents = parentsAmong(base, middle);
  const child = (members: object) => ({ ...permitting(), ...members });

  test('shared values cross both ways, and an ancestor reached twice counts once', async () => {
    const reading = await read(
      child({ type: 'Agreement', assignee: 'ann', inheritFrom: ['urn:middle', 'urn:base'] }),
      parents,
    );
    expect(reading.parents).toEqual(['urn:middle/v1', 'urn:base/v1']);
    expect(reading.policy).toMatchObject({
      conflict: 'perm',
      permissions: [{ assigners: [{ id: 'urn:shop' }] }],
      prohibitions: [{ pointer: '/prohibition', inheritedFrom: 'urn:base/v1', assignees: [{ id: 'ann' }] }],
      obligations: [{ inheritedFrom: 'urn:middle/v1' }],
    });
  });

  test('the text names exact versions, changes in nothing else, and reads the same again', async () => {
    const textWith = (version: string) =>
      `{ "inheritFrom" :[{"@id": "urn:middle${version}"},\r\n\t"urn:base${version}"], "dct:source": "urn:base" }\n`;
    expect((await read(`\uFEFF${textWith('')}`, parents)).text).toBe(textWith('/v1'));
    expect(await read(textWith('/v1'), parents)).toMatchObject({ text: textWith('/v1'), faults: [] });
  });

  test('differing conflict strategies leave conflicts unresolved', async () => {
    const { policy, warnings } = await read(child({ inheritFrom: 'urn:base', conflict: 'prohibit' }), parents);
    expect(policy.conflict).toBe('invalid');
    expect(warnings).toMatchObject([{ pointer: '/conflict' }]);
  });

  test('a finding in an inherited rule is placed at `inheritFrom`', async () => {
    const reading = await read('{\n "inheritFrom": "urn:middle"}', parents);
    expect(reading.place({ pointer: '/prohibition', message: 'No.', inheritedFrom: 'urn:base/v1' })).toMatchObject({
      pointer: '/inheritFrom',
      message: 'In the parent `urn:base/v1`, at `/prohibition`: No.',
      line: 2,
    });
  });

  test('a parent in the same document needs no look-up', async () => {
    const { policy, parents: pinned } = await read([base, child({ inheritFrom: 'urn:base' })]);
    expect(policy.prohibitions).toMatchObject([{ pointer: '/0/prohibition' }]);
    expect(pinned).toEqual([]);
  });

  test('a missing parent is reported with the other faults, but not with what it might have given', async () => {
    const { faults } = await read(
      policyWith({ type: 'Offer', inheritFrom: 'urn:gone', permission: { dutty: [] } }),
      parents,
    );
    expect(faults.map(({ pointer }) => pointer)).toEqual(['/inheritFrom', '/permission/dutty']);
  });

  test('a cycle is refused', async () => {
    const { faults } = await read(child({ uid: 'urn:base', inheritFrom: 'urn:middle' }), parents);
    expect(faults).toMatchObject([
      { pointer: '/inheritFrom', message: expect.stringContaining('inherits from itself') },
    ]);
  });

  test('a failure to look up a parent is not taken for a fault of the policy', async () => {
    const findParent = () => Promise.reject(new Error('database away'));
    await expect(read(child({ inheritFrom: 'urn:base' }), { findParent })).rejects.toThrow('database away');
  });
});
