import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeJwt } from 'jose';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { DETAILS, permitting, priced, refusal, SEARCH, usd } from '../support/policies.js';
import { POSTGRES } from '../support/store.js';
import { intentRequest, send } from '../support/uai.js';

const [MINUTE, DAY] = [60_000, 86_400_000];
const NOT_OPEN = [403, 'UIM-POL-003'];
const NO_AGREEMENT = [409, 'UIM-POL-007'];

/** A server stops if its clock is far from PostgreSQL's. The embedded database shares the shifted one. */
const testOverTime = POSTGRES ? test.skip : test;

let authority, backend;
let shift = 0;

beforeAll(async () => {
  [authority, backend] = await Promise.all([Authority.start(), recordingBackend()]);
  await authority.addIntent(SEARCH, { endpoint: backend.url });
  await authority.addIntent(DETAILS);
});
afterAll(() => Promise.all([authority.stop(), backend.stop()]));

const fromNow = (ms) => new Date(Date.now() + shift + ms).toISOString();
const plus = (time, ms) => new Date(Date.parse(time) + ms).toISOString().replace('.000Z', 'Z');
const pass = (ms) => authority.restart({ TEST_CLOCK_SHIFT: String((shift += ms)) });
const costing = (amount, more = {}) => permitting({ duty: [priced(String(amount))], ...more });
const renew = (pat) => authority.request('POST', '/pat/renew', {}, pat);
const priceWith = async (pat) => (await authority.authorize(pat, SEARCH)).charges[0]?.amount;

/** A policy whose version N costs N USD a call. */
async function shop(first = costing(1), name = `p-${randomUUID()}`) {
  const path = `/v1/policies/${name}`;
  const digests = [undefined, (await authority.publish(name, first, '?public=true')).digest];
  const apply = (agent, version) => Object.assign(agent, { digest: digests[version] }).apply();
  const sign = async (agent, version) => (agent.pat = await Object.assign(agent, { digest: digests[version] }).token());
  const stranger = () => Agent.registered(authority, { policies: [name] });
  return {
    ...{ name, path, digests, apply, sign, stranger },
    async customer(version) {
      const agent = await stranger();
      await sign(agent, version);
      return agent;
    },
    async publish(version, query = '') {
      const published = await authority.publish(name, costing(version), query);
      digests[version] = published.digest;
      return published;
    },
    end: (version, ends_at) => authority.admin('PATCH', `${path}/versions/${version}`, { ends_at }),
    versions: () => authority.all(`${path}/versions`),
  };
}

/** What the agent pays with a token that needs no new signature of the policy, by each way to get one. */
async function pricesWithoutSigning(agent) {
  const now = Math.floor((Date.now() + shift) / 1000);
  const tokens = [
    (await agent.oauthToken({}, { exp: now + 60 })).body.access_token,
    (await authority.admin('POST', `${agent.path}/tokens`, {})).body['uim-pat'],
  ];
  return Promise.all(tokens.map((pat) => pat && priceWith(pat)));
}

async function wouldAllow(agent, intent) {
  const question = { subject: { type: 'agent', id: agent.id }, action: { name: 'execute' } };
  const resource = { type: 'intent', id: intent };
  return (await authority.must('POST', '/access/v1/evaluation', { ...question, resource })).decision;
}

describe('each version has its own end', () => {
  testOverTime('which a later version neither shortens nor extends', async () => {
    const terms = await shop();
    const [first, both] = [await terms.customer(1), await terms.customer(1)];
    const second = await terms.publish(2, '?grace=P7D');
    await terms.sign(both, 2);
    expect((await terms.publish(3, '?dry_run=true')).agents_to_sign_again).toBe(2);
    const third = await terms.publish(3);
    const fourth = await terms.publish(4, '?grace=P30D');
    expect([third.agents_to_sign_again, fourth.agents_to_sign_again]).toEqual([2, 2]);
    expect(await terms.versions()).toMatchObject([
      { status: 'under_notice', ends_at: plus(second.effective_at, 7 * DAY) },
      { status: 'ended', ends_at: third.effective_at },
      { status: 'under_notice', ends_at: plus(fourth.effective_at, 30 * DAY) },
      { status: 'in_effect', ends_at: null },
    ]);
    expect(await priceWith(await terms.sign(first, 1))).toBe('1');
    expect(refusal(await terms.apply(both, 1))).toEqual(NOT_OPEN);

    await pass(8 * DAY);
    expect(refusal(await terms.apply(first, 1))).toEqual(NOT_OPEN);
    expect(await pricesWithoutSigning(first)).toEqual([undefined, undefined]);
  });

  test('which the owner can move while it is to come', async () => {
    const terms = await shop();
    const agent = await terms.customer(1);
    await terms.publish(2, '?grace=P7D');
    const ends_at = plus(fromNow(DAY), 0);
    expect((await terms.end(1, ends_at)).body).toMatchObject({ status: 'under_notice', ends_at });
    // A deployment that repeats its request does not undo that.
    await terms.publish(2, '?grace=P7D');
    expect((await authority.must('GET', terms.path)).grace_until).toBe(ends_at);

    await terms.publish(3);
    expect(await authority.command('policy', 'end', `${terms.name}@1`)).toMatchObject({ code: 0, status: 'ended' });
    expect([refusal(await renew(agent.pat)), await priceWith(agent.pat)]).toEqual([NOT_OPEN, '1']);
    const refused = [
      [1, ends_at],
      [3, ends_at],
      [4, ends_at],
      [1, 'soon'],
      [1, '9999-01-01'],
    ];
    const replies = await Promise.all(refused.map((given) => terms.end(...given)));
    expect(replies.map(({ status }) => status)).toEqual([409, 409, 404, 400, 400]);
  });
});

describe('during notice', () => {
  test('only an agent that is bound to the old version gets tokens under it', async () => {
    const terms = await shop();
    const agent = await terms.customer(1);
    terms.digests[2] = (await authority.publish(terms.name, costing(2, { target: SEARCH }), '?grace=P7D')).digest;
    expect(refusal(await terms.apply(await terms.stranger(), 1))).toEqual(NOT_OPEN);
    const renewed = (await renew(agent.pat)).body['uim-pat'];
    expect([await priceWith(renewed), ...(await pricesWithoutSigning(agent))]).toEqual(['1', '1', '1']);
    expect(await wouldAllow(agent, DETAILS)).toBe(true);

    await terms.sign(agent, 2);
    expect([refusal(await terms.apply(agent, 1)), refusal(await renew(renewed))]).toEqual([NOT_OPEN, NOT_OPEN]);
    expect([await priceWith(renewed), ...(await pricesWithoutSigning(agent))]).toEqual(['1', '2', '2']);
    expect(await wouldAllow(agent, DETAILS)).toBe(false);
  });

  async function replaceKey(agent) {
    const { pem, privateKey } = new Agent(authority);
    Object.assign(agent, { pem, privateKey });
    await authority.must('PATCH', agent.path, { public_key: pem });
  }

  test.each([
    ['a new key', replaceKey],
    ['a revocation', (agent) => authority.revoke({ agent_id: agent.id })],
  ])('%s neither ends the notice nor opens the way back', async (_, revoke) => {
    const terms = await shop();
    const [stays, moved] = [await terms.customer(1), await terms.customer(1)];
    await terms.publish(2, '?grace=P7D');
    await terms.sign(moved, 2);
    await Promise.all([revoke(stays), revoke(moved)]);
    expect(await pricesWithoutSigning(stays)).toEqual([undefined, undefined]);
    expect(await authority.all(`${terms.path}/agents?accepted=false`)).toMatchObject([{ agent_id: stays.id }]);
    expect(await priceWith(await terms.sign(stays, 1))).toBe('1');
    expect(refusal(await terms.apply(moved, 1))).toEqual(NOT_OPEN);
  });

  test('the owner sees who has yet to accept', async () => {
    const terms = await shop();
    const [late, later, prompt, gone] = await Promise.all([1, 1, 1, 1].map(terms.customer));
    const deadline = plus((await terms.publish(2, '?grace=P7D')).effective_at, 7 * DAY);
    await terms.sign(prompt, 2);
    await authority.must('PATCH', gone.path, { policies: ['another'] });
    const waiting = [late.id, later.id].sort().map((agent_id) => ({ agent_id, accepted: false, version: 1, deadline }));
    const page = await authority.must('GET', `${terms.path}/agents?accepted=false&limit=1`);
    const rest = await authority.must('GET', `${terms.path}/agents?accepted=false&limit=1&after=${page.next}`);
    expect([...page.items, ...rest.items, rest.next]).toEqual([...waiting, null]);
    expect(await authority.all(`${terms.path}/agents?accepted=true`)).toEqual([
      { agent_id: prompt.id, accepted: true, version: 2, deadline: null },
    ]);
    expect((await authority.command('policy', 'agents', terms.name)).items).toHaveLength(3);
    expect((await authority.command('policy', 'agents', terms.name, '--no-accepted')).items).toEqual(waiting);
    expect((await authority.admin('GET', '/v1/policies/none/agents')).status).toBe(404);
  });

  test('an agent is told at each door until it signs, and no record holds that', async () => {
    const terms = await shop();
    const agent = await terms.customer(1);
    const execute = () => authority.request('POST', '/uim/execute', { intent_uid: SEARCH }, agent.pat);
    const told = ({ status, headers }) => [status, headers.get('sunset'), headers.get('link')];
    expect(told(await execute())).toEqual([200, null, null]);

    const { digest, effective_at } = await terms.publish(2, '?grace=P7D');
    const [deadline, sign_at] = [plus(effective_at, 7 * DAY), `${authority.url}/uim-policy.json?digest=${digest}`];
    const notice = { policy: terms.name, version: 2, digest, effective_at, deadline, sign_at };
    expect((await agent.usage()).notices).toEqual([notice]);
    const answer = await agent.call(SEARCH, { idempotency_key: 'once' });
    expect([answer.notice, (await agent.call(SEARCH, { idempotency_key: 'once' })).notice]).toEqual([notice, notice]);
    const headers = [200, new Date(deadline).toUTCString(), `<${sign_at}>; rel="sunset"`];
    const message = intentRequest(agent.id, SEARCH, { provenance: { issued_at: fromNow(0) } });
    expect([told(await execute()), told(await send(agent, message))]).toEqual([headers, headers]);
    const records = await authority.all(`/v1/records?kind=decision&agent_id=${agent.id}`);
    expect([records.length, JSON.stringify(records).includes(digest)]).toEqual([4, false]);

    const [old, revoked] = [agent.pat, await terms.sign(agent, 1)];
    await authority.revoke({ jti: decodeJwt(revoked).jti });
    expect(await authority.authorize(revoked, SEARCH)).not.toHaveProperty('notice');
    await terms.sign(agent, 2);
    expect(await authority.authorize(old, SEARCH)).not.toHaveProperty('notice');
  });
});

describe('a version with `effective_at`', () => {
  testOverTime('can be signed at once, and binds from its time', async () => {
    const terms = await shop(costing(1, { target: SEARCH }), 'default');
    const [early, late] = [await terms.customer(1), await terms.customer(1)];
    const start = plus(fromNow(20 * MINUTE), 0);
    const file = join(authority.store.folder, 'terms.json');
    writeFileSync(file, JSON.stringify(costing(2)));
    const published = await authority.command('policy', 'publish', file, '--effective-at', start, '--grace', 'P1D');
    expect(published).toMatchObject({ version: 2, effective_at: start, agents_to_sign_again: 2 });
    terms.digests[2] = published.digest;
    async function onOffer() {
      const [file, policy] = await Promise.all(
        ['/agents.json', '/api/policy'].map((at) => authority.request('GET', at)),
      );
      const { price } = file.body.intents.find(({ intent_uid }) => intent_uid === SEARCH);
      return [
        price,
        policy.body.permission[0].duty[0].amount,
        policy.headers.get('link').includes('successor-version'),
      ];
    }
    expect(await onOffer()).toEqual(['1 USD', '1', true]);

    await terms.sign(early, 2);
    expect(decodeJwt(early.pat).pol).toContain(terms.digests[1]);
    expect([await priceWith(early.pat), ...(await pricesWithoutSigning(early))]).toEqual(['1', '1', '1']);
    expect([await wouldAllow(early, DETAILS), (await early.usage()).notices]).toEqual([false, []]);
    expect((await late.usage()).notices).toMatchObject([{ effective_at: start, deadline: plus(start, DAY) }]);
    expect(await priceWith((await terms.customer(1)).pat)).toBe('1');

    await pass(21 * MINUTE);
    expect(await onOffer()).toEqual(['2 USD', '2', false]);
    const { charges, record } = await early.call(DETAILS);
    expect(charges).toEqual(usd('2'));
    expect(await authority.all(`/v1/records?kind=decision&agent_id=${early.id}`)).toContainEqual(
      expect.objectContaining({ index: record, version: 2 }),
    );
    const renewed = (await renew(early.pat)).body['uim-pat'];
    expect(decodeJwt(renewed).pol).toBe(published.uri);
    expect([await priceWith(renewed), ...(await pricesWithoutSigning(early))]).toEqual(['2', '2', '2']);
    expect(refusal(await terms.apply(early, 1))).toEqual(NOT_OPEN);
    expect([await priceWith(late.pat), await priceWith(await terms.sign(late, 1))]).toEqual(['1', '1']);
    expect(refusal(await terms.apply(await terms.stranger(), 1))).toEqual(NOT_OPEN);
    expect((await terms.publish(2, `?effective_at=${start}&grace=P1D`)).effective_at).toBe(start);
  });

  test('buys a new customer no token, but its agreement is kept', async () => {
    const terms = await shop();
    await terms.publish(2, `?effective_at=${fromNow(DAY)}`);
    const agent = Object.assign(await terms.stranger(), { digest: terms.digests[2] });
    const signed = await agent.sign((await agent.fetchPolicy()).body);
    const reply = await agent.present(signed);
    expect([refusal(reply), reply.body.error.details.sign_at]).toEqual([
      NO_AGREEMENT,
      expect.stringContaining(terms.digests[1]),
    ]);
    expect(await priceWith(await terms.sign(agent, 1))).toBe('1');
    expect(refusal(await agent.present(signed))).toEqual([401, 'UIM-AUT-009']);
    await terms.publish(2, `?effective_at=${fromNow(0)}`);
    expect([await priceWith(agent.pat), ...(await pricesWithoutSigning(agent))]).toEqual(['2', '2', '2']);
  });

  test('can be the first', async () => {
    const name = `p-${randomUUID()}`;
    await authority.publish(name, costing(1), `?effective_at=${fromNow(DAY)}`);
    const { digest, version_in_effect } = await authority.must('GET', `/v1/policies/${name}`);
    const agent = Object.assign(await Agent.registered(authority, { policies: [name] }), { digest });
    expect([version_in_effect, refusal(await agent.apply())]).toEqual([null, NO_AGREEMENT]);
    await authority.publish(name, costing(1), `?effective_at=${fromNow(0)}`);
    expect(await pricesWithoutSigning(agent)).toEqual(['1', '1']);
  });

  testOverTime(
    'is moved with its grace, or withdrawn by the next, which keeps the deadline that was told',
    async () => {
      const terms = await shop();
      const agent = await terms.customer(1);
      await terms.publish(2, `?effective_at=${fromNow(DAY)}&grace=P7D`);
      await terms.sign(agent, 2);
      const start = plus(fromNow(2 * DAY), 0);
      await terms.publish(2, `?effective_at=${start}`);
      expect((await terms.publish(2)).effective_at).toBe(start);
      expect((await terms.end(1, fromNow(DAY))).status).toBe(409);

      expect(await terms.publish(3)).toMatchObject({ withdraws: 2, agents_to_sign_again: 1 });
      expect(await terms.versions()).toMatchObject([
        { status: 'under_notice', ends_at: plus(start, 7 * DAY) },
        { status: 'withdrawn', effective_at: null },
        { status: 'in_effect' },
      ]);
      await pass(3 * DAY);
      expect(refusal(await terms.apply(agent, 2))).toEqual(NOT_OPEN);
      expect(await priceWith(await terms.sign(agent, 1))).toBe('1');
    },
  );

  test('is called off by publishing the present text again', async () => {
    const terms = await shop();
    const start = fromNow(DAY);
    await terms.publish(2, `?effective_at=${start}`);
    expect(await terms.publish(1, `?effective_at=${start}`)).toMatchObject({ version: 3, withdraws: 2 });
    const agent = await terms.customer(1);
    expect(await priceWith(await terms.sign(agent, 1))).toBe('1');
    expect(await authority.all(`${terms.path}/agents`)).toMatchObject([{ accepted: true, version: 1 }]);
  });

  test('is not what an agent is told to sign if its own version ends first', async () => {
    const terms = await shop();
    const agent = await terms.customer(1);
    await terms.publish(2, '?grace=P1D');
    await terms.publish(3, `?effective_at=${fromNow(5 * DAY)}`);
    await terms.sign(agent, 3);
    expect((await agent.usage()).notices).toMatchObject([{ version: 2 }]);
  });

  test('cannot begin in the past, nor be postponed once it has begun', async () => {
    const terms = await shop();
    const put = async (version, time) =>
      (await authority.admin('PUT', `${terms.path}?effective_at=${time}`, costing(version))).status;
    const times = [fromNow(-5 * MINUTE), '9999-01-01', '2027-02-30'];
    expect(await Promise.all([...times.map((time) => put(2, time)), put(1, fromNow(DAY))])).toEqual([
      400, 400, 400, 409,
    ]);
    expect(await terms.versions()).toHaveLength(1);
  });
});

describe('If-Match', () => {
  const tagOf = async ({ path }) => (await authority.admin('GET', path)).headers.get('etag');
  const put = ({ path }, tag, body, query = '') => authority.admin('PUT', path + query, body, { 'if-match': tag });

  test('lets one of several publishes at once win', async () => {
    const terms = await shop();
    const tag = await tagOf(terms);
    const replies = await Promise.all([2, 3, 4].map((price) => put(terms, tag, costing(price))));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 412, 412]);
    expect(replies.find(({ status }) => status === 201).headers.get('etag')).toBe(await tagOf(terms));
    expect((await put(terms, tag, costing(5), '?dry_run=true')).status).toBe(412);
    expect((await put({ path: '/v1/policies/none' }, '*', costing(1))).status).toBe(412);

    const file = join(authority.store.folder, 'terms.json');
    writeFileSync(file, JSON.stringify(costing(6)));
    const { etag } = await authority.command('policy', 'show', terms.name);
    const publish = () =>
      authority.command('policy', 'publish', file, '--name', terms.name, '--if-match', etag.slice(1, -1));
    expect([(await publish()).code, (await publish()).code]).toEqual([0, 1]);
  });

  test('keeps a stale page from undoing `public` or a notice', async () => {
    const terms = await shop();
    await terms.publish(2, '?grace=P7D');
    for (const change of [() => terms.publish(2, '?public=false'), () => terms.end(1, fromNow(DAY))]) {
      const { body, headers } = await authority.admin('GET', terms.path);
      await change();
      const stale = { 'if-match': headers.get('etag') };
      expect((await authority.admin('PUT', terms.path, body, stale)).status).toBe(412);
      expect((await authority.admin('PATCH', `${terms.path}/versions/1`, { ends_at: fromNow(0) }, stale)).status).toBe(
        412,
      );
    }
    expect((await authority.must('GET', terms.path)).public).toBe(false);
  });

  test('a PUT takes what its GET gave', async () => {
    const terms = await shop();
    const { effective_at } = await terms.publish(2, `?effective_at=${fromNow(DAY)}&grace=P7D`);
    const [given, tag] = [await authority.must('GET', terms.path), await tagOf(terms)];
    const same = await put(terms, tag, given);
    expect([same.status, same.headers.get('etag')]).toEqual([200, tag]);
    expect((await put(terms, tag, { ...given, public: 'no' })).status).toBe(400);

    const text = JSON.stringify(costing(3));
    expect((await put(terms, tag, { ...given, text, public: false })).status).toBe(201);
    const { grace_until } = given;
    expect(await authority.must('GET', terms.path)).toMatchObject({ text, public: false, effective_at, grace_until });
  });
});

test('all of this replays offline, and accounts for every table', async () => {
  expect(await authority.verify()).toMatchObject({ code: 0 });
  expect(await authority.command('check')).toMatchObject({ code: 0, differences: [] });
});
