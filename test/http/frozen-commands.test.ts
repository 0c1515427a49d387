import { join } from 'node:path';
import { Authority } from '../support/authority.js';
import { freezeAt } from '../support/freezing.js';
import { launch } from '../support/program.js';
import { onStore } from '../support/recovery.js';
import { POSTGRES } from '../support/store.js';

// The embedded store has one process, so nothing can wait for another's lock.
(POSTGRES ? describe : describe.skip)('a command that freezes', () => {
  let authority, key, command;
  const file = (name) => join(authority.store.folder, name);

  beforeAll(async () => {
    authority = await Authority.start();
    key = await authority.must('GET', '/v1/ledger/key');
    await onStore(authority.env, 'backup', file('earlier'));
  });
  afterEach(() => command.child.kill('SIGKILL'));
  afterAll(() => authority.stop());

  const HEAD = 'SELECT FROM tree_head FOR UPDATE';

  test.each([
    ['a restore in place', () => ['restore', '--in-place'], /tree_head FOR UPDATE/, HEAD],
    ['a restore that was given a live store', () => ['restore', file('earlier')], /tree_head FOR UPDATE/, HEAD],
    // A migration would wait for this one, and every call for the migration.
    ['a backup', () => ['backup', file('later')], /FROM agent_keys/, 'LOCK agent_keys'],
  ])('%s is cut off, changes nothing and fails', async (_, args, statement, lock) => {
    await freezeAt(authority.env.DATABASE_URL, statement, lock, () => (command = launch(args(), authority.env)));
    await authority.sql(`BEGIN; SET LOCAL lock_timeout = '20s'; ${lock}; COMMIT`);
    command.child.kill('SIGCONT');
    const { code, stderr } = await command.ended;
    expect([code, stderr]).toEqual([1, expect.stringMatching(/^.*did not finish.*\n$/)]);
    expect(await authority.must('GET', '/v1/ledger/key')).toBe(key);
  });
});
