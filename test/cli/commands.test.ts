import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { accountCommands } from '../../src/cli/accounts/account-commands.js';
import { agentCommand } from '../../src/cli/agents/agent-command.js';
import { intentCommand, serviceCommand } from '../../src/cli/catalog/catalog-commands.js';
import { keyCommand } from '../../src/cli/keys/key-command.js';
import { policyCommand } from '../../src/cli/policy/policy-command.js';
import { tokenCommand } from '../../src/cli/tokens/token-command.js';
import { Agent } from '../support/agent.js';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { permitting, priced } from '../support/policies.js';
import { freePort, launch, MAIN, run } from '../support/program.js';
import { scratchFolder } from '../support/scratch.js';

const PETS = 'test/cli/samples/pets.yaml';
const LIST = 'eu.example.com:listPets:v1';
const STEERING = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

const folder = scratchFolder();
const KEY = join(folder, 'buyer.pem');
let authority;
let env;
let token;

beforeAll(async () => {
  authority = await Authority.start();
  env = { PAT_URL: authority.url, PAT_API_KEY: ADMIN_KEY };
});

afterAll(() => authority.stop());

function saved(name, content) {
  writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  return join(folder, name);
}

/** The words, and then arguments that may hold spaces. */
const typed = (words, ...more) => run([...words.split(' '), ...more], env);

async function printed(words, ...more) {
  const { code, stdout, stderr } = await typed(words, ...more);
  if (code !== 0) throw new Error(`\`${words}\` exited ${code}: ${stderr}`);
  return stdout;
}

const json = async (words, ...more) => JSON.parse(await printed(words, ...more, '--json'));

async function failure(words, ...more) {
  const { code, stdout, stderr } = await typed(words, ...more, '--json');
  expect(stdout).toBe('');
  return { exit: code, ...JSON.parse(stderr).error };
}

test('an owner describes the service and imports its intents', async () => {
  await printed('service set --name Pets --description Pets. --url https://example.com');
  await printed('service set --name', 'Pet shop');
  expect(await printed('service show')).toMatch(/Name +Pet shop\nDescription +Pets\./);

  const dry = await typed('intent import --dry-run', PETS);
  expect(dry).toMatchObject({ code: 3, stdout: expect.stringMatching(/skipped: HEAD \/pets[^]*3 created.*dry run/) });
  expect((await json('intent import --allow-skipped', PETS)).created).toHaveLength(3);
  await printed(`intent set ${LIST} --tool pets --part-of urn:pets`);
  expect(await printed(`intent set ${LIST} --tool`, '')).toMatch(/Part of +urn:pets\nTool +-\n/);
  await printed('intent remove eu.example.com:addPet:v1');
  expect((await printed('intent list')).trim().split('\n')).toEqual([
    expect.stringMatching(/^UID +ACTION/),
    expect.stringContaining('DELETE https://eu.example.com/v2/pets/{id}'),
    expect.stringContaining(LIST),
  ]);
});

test('a policy is published from a starter, and its faults are placed in its file', async () => {
  expect(await json('policy publish starter:pay-per-call --dry-run')).toMatchObject({ changed: true, dry_run: true });
  expect(await printed('policy publish starter:pay-per-call')).toContain('Published default@1');
  expect(await json('policy publish starter:pay-per-call')).toMatchObject({ changed: false });
  expect(await printed('policy show default@1 --text')).toBe(await printed('policy starters pay-per-call'));
  expect(await printed('policy list')).toMatch(/\ndefault +1 +yes/);

  const faulty = saved('faulty.json', permitting({ action: 'exekute' }));
  for (const words of ['policy publish', 'policy replay'])
    expect(await typed(words, faulty)).toMatchObject({ code: 1, stderr: expect.stringContaining(`${faulty}:7:`) });
});

test('an agent makes a key that is private, and never replaced or sent', async () => {
  await printed('agent keygen', KEY);
  const secret = readFileSync(KEY, 'utf8');
  expect(statSync(KEY).mode & 0o777).toBe(0o600);
  expect(await failure('agent keygen', KEY)).toMatchObject({ exit: 1, code: 'conflict' });
  expect(readFileSync(KEY, 'utf8')).toBe(secret);
  expect(await failure('agent add buyer --public-key', KEY)).toMatchObject({ code: 'bad_file' });
});

test('it signs only what it has accepted, waits for approval, and gets a token', async () => {
  const sign = `agent sign ${authority.url} --id buyer --key ${KEY}`;
  const { digest } = await json('agent terms', authority.url);
  expect(await typed(sign)).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/0\.01 USD[^]*--accept/),
  });
  expect(await failure(sign, '--accept', `sha256:${'0'.repeat(64)}`)).toMatchObject({ code: 'not_accepted', digest });
  expect(await authority.all('/v1/enrolments')).toEqual([]);

  const { exit, thumbprint } = await failure(sign, '--yes');
  expect(exit).toBe(3);
  expect(await printed('agent pending')).toContain(thumbprint);
  expect(await failure('agent approve other --thumbprint', thumbprint)).toMatchObject({ code: 'conflict' });
  await printed('agent approve buyer --billing invoice:a-1 --thumbprint', thumbprint, '--credit-limit', '5 usd');
  token = (await printed(sign, '--accept', digest)).trim();
  expect(await authority.authorize(token, LIST)).toMatchObject({ allowed: true });
});

// util-linux's `script` gives the command a terminal.
(process.platform === 'linux' ? test : test.skip)('at a terminal it asks, and only yes is yes', () => {
  const line = `'${process.execPath}' '${MAIN}' agent sign ${authority.url} --id buyer --key '${KEY}'`;
  const answering = (input) => spawnSync('script', ['-qec', line, '/dev/null'], { input, encoding: 'utf8' });
  expect(answering('\n')).toMatchObject({ status: 1, stdout: expect.stringContaining('Nothing was signed') });
  expect(answering('yes\n')).toMatchObject({ status: 0, stdout: expect.stringMatching(/\[y\/N\][^]*\neyJ/) });
});

test('an owner changes an agent, and adding it again replaces nothing', async () => {
  expect(await failure('agent add buyer --public-key', `${KEY}.pub`)).toMatchObject({ exit: 1, code: 'conflict' });
  const changed = await json('agent set buyer --no-credit-limit --group urn:a --group urn:b');
  expect(changed).toMatchObject({ credit_limit: null, groups: ['urn:a', 'urn:b'], billing: { id: 'a-1' } });
  const id = 'a/b?c#d %';
  await printed('agent add', id, '--public-key', saved('other.pub', new Agent(authority).pem));
  await printed('agent suspend', id);
  expect((await json('agent list --status suspended')).items).toMatchObject([{ id }]);
  expect(await printed('agent resume', id)).toMatch(/Status +active/);
});

test('money adds up in usage, statements, reports and a replay', async () => {
  expect(await printed('agent pay buyer 0.004USD --reference r-1')).toContain('owes 0.006 USD');
  expect(await printed('agent pay buyer 0.004USD --reference r-1')).toContain('already counted');
  const [{ time }] = await authority.all('/v1/records?agent_id=buyer&allowed=true');
  const month = time.slice(0, 7);
  const [usage, statement, old, csv, report, replay] = await Promise.all([
    printed('agent usage buyer'),
    printed('statement buyer --month', month),
    json('statement buyer --month 2020-12'),
    printed('statement buyer --csv'),
    printed('report buyer'),
    printed('policy replay', saved('dearer.json', permitting({ duty: [priced('0.03')] }))),
  ]);
  expect(usage).toMatch(/Owes +0\.006 USD/);
  // The starter's count is of a day, and midnight may have passed since the call.
  const isSameDay = new Date().toISOString().startsWith(time.slice(0, 10));
  expect(usage).toMatch(isSameDay ? /default +1000 +999/ : /default +1000 +(999|1000)/);
  expect(statement).toMatch(/Total: 0\.01 USD[^]*0\.004 USD/);
  expect(old).toMatchObject({ to: expect.stringMatching(/^2021-01-01T00/), lines: [] });
  expect(csv).toMatch(/^agent_id,date.*\r\nbuyer,/);
  expect(report).toMatch(/Calls +1 allowed, 0 denied[^]*default@1/);
  expect(replay).toMatch(/USD +0\.01 +0\.03 +0\.02/);
});

test('a confirmed duty lets a call through', async () => {
  const agent = await Agent.under(authority, permitting({ duty: [{ action: 'obtainConsent' }] }));
  const { duties } = await agent.call(LIST);
  expect(await printed('duty list --state pending')).toContain(duties[0].id);
  expect((await json('records --denied')).items).toMatchObject([{ agent_id: agent.id }]);
  await printed('duty confirm', duties[0].id, '--evidence', 'A letter.');
  expect(await agent.call(LIST)).toMatchObject({ allowed: true });
});

test('tokens and API keys are issued and revoked', async () => {
  const issued = (await printed(`token issue buyer --ttl 60 --intent ${LIST}`)).trim();
  const { jti, scope } = (await json('token list --agent buyer')).items.at(-1);
  expect(scope).toEqual([`${LIST}:execute`]);
  expect(await printed('token revoke --policy default@1 --reason Wrong. --dry-run')).toContain('Nothing is revoked');
  expect(await printed('token revoke --reason Leaked. --jti', jti)).toContain('Ended 1 live token');
  expect(await authority.authorize(issued, LIST)).toMatchObject({ allowed: false });
  expect(await authority.authorize(token, LIST)).toMatchObject({ allowed: true });

  const { id, key } = await json('key create Reader --role auditor');
  const denied = await run(['agent', 'suspend', 'buyer', '--json'], { ...env, PAT_API_KEY: key });
  expect(JSON.parse(denied.stderr).error).toMatchObject({ code: 'forbidden', status: 403 });
  await printed('key revoke', id);
  expect(await printed('key list')).toMatch(/auditor +revoked/);
});

test("users' text cannot steer the terminal, and a record still verifies", async () => {
  const name = 'a\u001b[2J\u009b2J\u202e\nforged';
  await authority.must('POST', '/v1/api-keys', { name, role: 'auditor' });
  const [table, list] = [await printed('records --limit 1'), await printed('records --limit 1 --json')];
  const { stderr } = await typed('policy check --parent', `starter:${name}`);
  expect(table + list + stderr).not.toMatch(STEERING);
  expect(table.trim().split('\n')).toHaveLength(2);
  const [record] = JSON.parse(list).items;
  expect(record.name).toBe(name);

  const file = saved('record.json', await printed(`records ${record.index}`));
  const receipt = saved('receipt', await printed(`records ${record.index} --receipt`));
  const key = (await authority.must('GET', '/v1/ledger/key')).trim();
  expect(await json('verify', file, '--receipt', receipt, '--key', key)).toMatchObject({ ok: true });
});

test('long lists are paged, and a reader may leave early', async () => {
  const paths = Object.fromEntries(Array.from({ length: 1100 }, (_, n) => [`/p${n}`, { get: {} }]));
  await printed('intent import --server https://big.example.com', saved('big.json', { openapi: '3.1.0', paths }));
  const indexes = (await authority.all('/v1/records')).map(({ index }) => index);
  const first = await json('records --oldest-first --limit 1001');
  const rest = await json('records --oldest-first --all --after', first.next);
  expect([first.items.length, rest.next]).toEqual([1001, null]);
  expect([...first.items, ...rest.items].map(({ index }) => index)).toEqual(indexes);
  const rows = (await printed('records --kind intent --csv')).trim().split('\r\n');
  expect(rows).toHaveLength(1 + (await authority.all('/v1/records?kind=intent')).length);
  expect((await typed('intent list')).stderr).toContain('--after big.example.com:');

  for (const args of [['records', '--all', '--json'], ['export'], ['agent', 'show', 'buyer']]) {
    const { child, ended } = launch(args, env);
    child.stdout.destroy();
    await once(child, 'exit');
    expect(await ended).toMatchObject({ code: 0, stderr: '' });
  }
});

test.each([
  ['agent list --limit 0', 2, 'usage', 'whole number'],
  ['agent lsit', 2, 'usage', 'Did you mean list'],
  ['token revoke --reason None.', 2, 'usage', 'Give one of'],
  ['records 1 --agent buyer', 2, 'usage', 'only --receipt'],
  ['policy publish starter:../package', 2, 'usage', 'free-tier'],
  ['agent reject --thumbprint -Vabc', 1, 'not_found', 'No request'],
  ['duty confirm -Vabc', 1, 'not_found', 'duty'],
  ['agent show ..', 1, 'failed', 'cannot be used'],
  ['intent import nowhere.yaml', 1, 'bad_file', 'no such file'],
])('`%s` exits %i', async (words, exit, code, message) => {
  expect(await failure(words)).toMatchObject({ exit, code, message: expect.stringContaining(message) });
});

test('a server that is away is one line', async () => {
  const { code, stderr } = await run(['agent', 'list'], { ...env, PAT_URL: `http://127.0.0.1:${await freePort()}` });
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^Cannot reach .*\n$/)]);
});

test('each command takes --json, and has examples that use only its own options', () => {
  const groups = [
    serviceCommand,
    intentCommand,
    policyCommand,
    agentCommand,
    tokenCommand,
    keyCommand,
    accountCommands,
  ];
  const leavesOf = (command) => (command.commands.length ? command.commands.flatMap(leavesOf) : [command]);
  for (const command of groups.flatMap((make) => make()).flatMap(leavesOf)) {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const used = help.split('\nExamples:\n')[1].match(/--[a-z-]+/g) ?? [];
    expect(command.options.map(({ long }) => long)).toEqual(expect.arrayContaining(['--json', ...used]));
  }
});
