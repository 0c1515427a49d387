import { randomUUID } from 'node:crypto';
import { createServer, IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import express from 'express';
import { admissionOf, Guard } from '../../src/sdk/guard/index.js';
import { Agent } from '../support/agent.js';
import { Authority } from '../support/authority.js';
import { atMost, DETAILS, permitting, priced, refusal, SEARCH, usd, where } from '../support/policies.js';
import { freePort } from '../support/program.js';
import { listening, mcpTransport } from './apps/parts.js';
import { faultyProxy, loseReply } from './faulty-proxy.js';
import { enforcerKey, GUARDED, guardedServers, PATIENCE_MS, post, TOOL, toolCall } from './guarded-servers.js';
import { boundToken, expectToBecome } from './support.js';

const PAID = permitting({ duty: [priced('0.25')] });
const REGION = 'https://example.com/region';

let authority, guarded, apiKey;
const stoppable = [];

beforeAll(async () => {
  authority = await Authority.start();
  await Promise.all([authority.addIntent(SEARCH), authority.addIntent(DETAILS)]);
  apiKey = await enforcerKey(authority);
  guarded = await guardedServers(authority, SEARCH);
});
afterAll(async () => {
  for (const one of [...stoppable, guarded, authority]) await one.stop();
});

const chargesOf = async (agent) => (await agent.usage()).charges;
const recordsOf = (agent, kind) => authority.all(`/v1/records?agent_id=${agent.id}&kind=${kind}`);

/** A server of its own, whose guard keeps what it is told of. */
async function serve(handlerFor, options = {}) {
  const errors = [];
  const onError = ({ message }) => errors.push(message);
  const usual = { authority: authority.url, apiKey, resource: guarded.resource, timeoutMs: PATIENCE_MS };
  const guard = new Guard({ ...usual, onError, ...options });
  const server = await listening(createServer(handlerFor(guard)));
  stoppable.push(server);
  return { ...server, guard, errors };
}

describe.each(GUARDED)('%s', (name) => {
  const call = (...given) => guarded.servers[name].call(...given);
  const metadata = () => `resource_metadata="${authority.url}/.well-known/oauth-protected-resource/guarded"`;

  test('tells an agent under notice its deadline', async () => {
    const agent = await Agent.under(authority, PAID);
    await authority.publish(agent.policyName, permitting(), '?grace=P7D');
    const [{ deadline, sign_at }] = (await agent.usage()).notices;
    const { status, headers } = await call(agent.pat);
    expect([status, headers.get('sunset'), headers.get('link')]).toEqual([
      200,
      new Date(deadline).toUTCString(),
      `<${sign_at}>; rel="sunset"`,
    ]);
  });

  test('runs, charges and counts a call, and then refuses at the limit', async () => {
    const agent = await Agent.under(authority, permitting({ constraint: [atMost(1, 'year')], duty: [priced('0.25')] }));
    const allowed = await call(agent.pat, {}, { 'idempotency-key': 'mine' });
    expect(allowed.status).toBe(200);
    expect(allowed.headers.get('x-ratelimit-remaining')).toBe('0');
    const record = Number(allowed.headers.get('x-pat-record'));
    expect((await guarded.ran()).at(-1)).toEqual({ agentId: agent.id, record, charges: usd('0.25'), duties: [] });

    const limited = await call(agent.pat, {}, { 'idempotency-key': 'mine' });
    expect(refusal(limited)).toEqual([429, 'UIM-AUZ-004']);
    expect(Number(limited.headers.get('retry-after'))).toBeGreaterThan(0);
    expect(limited.headers.get('ratelimit')).toMatch(/;r=0;t=\d+/);
    expect(limited.headers.get('www-authenticate')).toBeNull();
    expect((await guarded.ran()).at(-1).record).toBe(record);
    expect(await chargesOf(agent)).toEqual(usd('0.25'));
  });

  test('challenges a missing, forged, misdirected, narrow or revoked token, and runs nothing', async () => {
    const agent = await Agent.under(authority, PAID);
    const before = (await guarded.ran()).length;
    const challenged = async (token) => {
      const reply = await call(token);
      return [...refusal(reply), reply.headers.get('www-authenticate')];
    };
    const invalid = [401, 'UIM-AUT-001', `Bearer error="invalid_token", ${metadata()}`];
    expect(await challenged(undefined)).toEqual([401, 'UIM-AUT-003', `Bearer ${metadata()}`]);
    expect(await challenged('a.b.c')).toEqual(invalid);
    expect(await challenged(await boundToken(agent, `${authority.url}/elsewhere`))).toEqual(invalid);
    expect(await challenged(await agent.token({}, { scope: [`${DETAILS}:execute`] }))).toEqual([
      403,
      'UIM-AUZ-002',
      `Bearer error="insufficient_scope", scope="${DETAILS}:execute ${SEARCH}:execute", ${metadata()}`,
    ]);
    await authority.revoke({ agent_id: agent.id });
    expect(await challenged(agent.pat)).toEqual(invalid);
    expect(await guarded.ran()).toHaveLength(before);
  });

  test('credits a call whose handler fails, and no other', async () => {
    const agent = await Agent.under(authority, PAID);
    await call(await boundToken(agent, guarded.resource));
    await call(agent.pat, { fail: true });
    await expectToBecome(async () => (await recordsOf(agent, 'outcome')).map(({ outcome }) => outcome), ['failed']);
    expect(await chargesOf(agent)).toEqual(usd('0.25'));
  });

  test('reports the time of a metered call', async () => {
    const agent = await Agent.under(authority, permitting({ constraint: [where('meteredTime', 'lt', 'PT0.05S')] }));
    expect((await call(agent.pat, { wait: 60 })).status).toBe(200);
    await expectToBecome(async () => (await recordsOf(agent, 'outcome')).map(({ outcome }) => outcome), ['succeeded']);
    expect(refusal(await call(agent.pat))).toEqual([429, 'UIM-AUZ-005']);
  });

  test('accepts a request signature once, over the very bytes', async () => {
    const agent = await Agent.under(authority, permitting({ duty: [{ action: 'signPayload' }] }));
    const { url, bodyOf } = guarded.servers[name];
    const body = ` ${bodyOf()}\n`;
    const send = async (signature) => refusal(await post(url, agent.pat, body, { 'uim-signature': signature }));
    const signature = await agent.signRequest(body);
    expect(refusal(await call(agent.pat))).toEqual([403, 'UIM-POL-002']);
    expect(await send(await agent.signRequest(body.trim()))).toEqual([400, 'UIM-VAL-003']);
    expect(await send('x'.repeat(5000))).toEqual([400, 'UIM-VAL-002']);
    expect(await send(signature)).toEqual([200, undefined]);
    expect(await send(signature)).toEqual([403, 'UIM-POL-002']);
  });

  test("gives the policy the service's facts", async () => {
    const agent = await Agent.under(authority, permitting({ constraint: [where(REGION, 'eq', 'eu')] }));
    const from = (region) => ({ 'x-facts': JSON.stringify({ context: { [REGION]: region } }) });
    expect((await call(agent.pat, {}, from('eu'))).status).toBe(200);
    expect((await call(agent.pat, {}, from('us'))).body.error.message).toMatch(/region.*"us"/);
  });
});

describe('when things go wrong', () => {
  let proxy;
  const ran = [];
  const route = (options) => (guard) => async (request, response) => {
    if (!(await guard.admit(SEARCH, request, response, options))) return;
    ran.push(admissionOf(request).agentId);
    if (request.url === '/broken') response.write('{', () => response.destroy(new Error('The source failed.')));
    else if (request.url !== '/silent') response.writeHead(Number(request.url.slice(1) || 200)).end();
  };
  const runsOf = ({ id }) => ran.filter((one) => one === id).length;

  beforeAll(async () => stoppable.push((proxy = await faultyProxy(authority.url))));

  test('an authority that is away, a bad key and a failing `facts` each deny, and tell the owner alone why', async () => {
    const agent = await Agent.under(authority, PAID);
    const cases = [
      [await serve(route(), { authority: `http://127.0.0.1:${await freePort()}` }), 503, /ECONNREFUSED/],
      [await serve(route(), { apiKey: 'not-a-key' }), 500, /answered 401/],
      [await serve(route({ facts: () => Promise.reject(new Error('No database.')) })), 500, /No database/],
    ];
    for (const [server, status, cause] of cases) {
      const reply = await post(server.url, agent.pat, {});
      expect(reply.status).toBe(status);
      expect(reply.text).not.toMatch(cause);
      expect(server.errors).toEqual([expect.stringMatching(cause)]);
    }
    expect(runsOf(agent)).toBe(0);
    await expect(cases[0][0].guard.metadata()).rejects.toThrow(/^The authority cannot be reached\.$/);
  });

  test('a lost decision is asked for again, and charged once', async () => {
    const [agent, server] = [await Agent.under(authority, PAID), await serve(route(), { authority: proxy.url })];
    proxy.paths.length = 0;
    proxy.once('/v1/authorize', loseReply);
    expect((await post(server.url, agent.pat, {})).status).toBe(200);
    expect(proxy.paths).toEqual(['/v1/authorize', '/v1/authorize']);
    expect([runsOf(agent), await chargesOf(agent)]).toEqual([1, usd('0.25')]);
  });

  test('calls that arrive together go in one batch, whose lost reply charges none twice, and a bad one fails alone', async () => {
    const agent = await Agent.under(authority, PAID);
    const { guard } = await serve(route(), { authority: proxy.url });
    const admit = async (context) => {
      const request = Object.assign(new IncomingMessage(new Socket()), {
        headers: { authorization: `Bearer ${agent.pat}` },
      });
      return (await guard.admit(SEARCH, request, new ServerResponse(request), { facts: () => ({ context }) }))?.agentId;
    };
    proxy.paths.length = 0;
    proxy.once('/v1/authorize/batch', loseReply);
    expect(await Promise.all([{}, { large: 'x'.repeat(3000) }, {}, {}].map(admit))).toEqual([
      agent.id,
      undefined,
      agent.id,
      agent.id,
    ]);
    expect([proxy.paths[0], await chargesOf(agent)]).toEqual(['/v1/authorize/batch', usd('0.75')]);
  });

  test('a decision whose every reply is lost is refused, then found and credited', async () => {
    const [agent, server] = [await Agent.under(authority, PAID), await serve(route(), { authority: proxy.url })];
    const lose = (left) => (_, socket) => {
      if (left > 1) proxy.once('/v1/authorize', lose(left - 1));
      socket.destroy();
    };
    proxy.once('/v1/authorize', lose(3));
    expect(refusal(await post(server.url, agent.pat, {}))).toEqual([503, 'UIM-SRV-002']);
    await server.guard.close();
    expect([runsOf(agent), await chargesOf(agent)]).toEqual([0, usd('0')]);
    const records = await authority.all(`/v1/records?agent_id=${agent.id}`);
    expect(records.slice(-2).map(({ kind }) => kind)).toEqual(['decision', 'outcome']);
  });

  test('a decision that comes too late is refused, and credited even if the first report is lost', async () => {
    const agent = await Agent.under(authority, PAID);
    const server = await serve(route(), { authority: proxy.url, timeoutMs: 2000 });
    const refused = post(server.url, agent.pat, {});
    proxy.once('/v1/authorize', () => refused);
    proxy.once('/v1/outcomes', loseReply);
    expect(refusal(await refused)).toEqual([503, 'UIM-SRV-002']);
    await server.guard.close();
    expect([runsOf(agent), await chargesOf(agent)]).toEqual([0, usd('0')]);
    expect(server.errors).toEqual(['The authority did not answer within 2000 ms.']);
  });

  test('a caller that hangs up pays only if its call has begun', async () => {
    const [agent, server] = [await Agent.under(authority, PAID), await serve(route(), { authority: proxy.url })];
    const start = ({ signal }) =>
      fetch(`${server.url}/silent`, { headers: { authorization: `Bearer ${agent.pat}` }, signal }).catch(
        () => undefined,
      );
    const [early, late] = [new AbortController(), new AbortController()];
    proxy.once('/v1/authorize', () => setTimeout(200, early.abort()));
    await start(early);
    await expectToBecome(() => chargesOf(agent), usd('0'));
    start(late);
    await expectToBecome(() => runsOf(agent), 1);
    late.abort();
    await setTimeout(50);
    await server.guard.close();
    expect(await chargesOf(agent)).toEqual(usd('0.25'));
  });

  test.each([
    ['a 404 is charged', '/404', {}, '0.25'],
    ['`isFailure` can credit it', '/404', { isFailure: (status) => status >= 400 }, '0'],
    ['a response that breaks off is credited', '/broken', {}, '0'],
  ])('%s', async (_, path, options, amount) => {
    const [agent, server] = [await Agent.under(authority, PAID), await serve(route(options))];
    await post(server.url + path, agent.pat, {}).catch(() => undefined);
    await server.guard.close();
    expect([runsOf(agent), await chargesOf(agent)]).toEqual([1, usd(amount)]);
  });

  test('a body that was not kept fails its signature, and the owner is told once how to keep it', async () => {
    const agent = await Agent.under(authority, permitting({ duty: [{ action: 'signPayload' }] }));
    const server = await serve((guard) =>
      express().use(express.json(), guard.express(SEARCH), (_, response) => response.end()),
    );
    const send = async (body, signed) =>
      post(server.url, agent.pat, body, { 'uim-signature': await agent.signRequest(signed) });
    expect([(await send('{}', '{}')).status, (await send('{}', '')).status, (await send('', '')).status]).toEqual([
      403, 403, 200,
    ]);
    expect(server.errors).toEqual([expect.stringContaining('keepRawBody')]);
  });

  test('bad options are refused at once, and an unguarded request has no admission', () => {
    const good = { authority: authority.url, apiKey, resource: guarded.resource };
    expect(() => new Guard({ ...good, apiKey: undefined })).toThrow('`apiKey`');
    expect(() => new Guard({ ...good, authority: 'localhost:4000' })).toThrow('`authority`');
    expect(() => new Guard({ ...good, resource: '/mcp' })).toThrow('`resource`');
    expect(() => admissionOf({})).toThrow('No guard');
  });

  test('the metadata names the issuer, not the address at which the guard reaches it', async () => {
    const { guard } = await serve(route(), { authority: `${proxy.url}/`, resource: 'https://api.example.com/' });
    expect(guard.metadataPath).toBe('/.well-known/oauth-protected-resource');
    expect(await guard.metadata()).toMatchObject({
      resource: 'https://api.example.com',
      authorization_servers: [authority.url],
    });
  });
});

describe('MCP', () => {
  const LIST = { jsonrpc: '2.0', id: 1, method: 'tools/list' };
  const send = (...given) => post(guarded.servers.mcp.url, ...given);

  test('other methods need a good token for this resource, and cost nothing', async () => {
    const agent = await Agent.under(authority, PAID);
    for (const token of [agent.pat, await boundToken(agent, guarded.resource)]) {
      expect((await send(token, LIST)).body.result.tools).toHaveLength(2);
    }
    expect(refusal(await send(await boundToken(agent, `${authority.url}/elsewhere`), LIST))).toEqual([
      401,
      'UIM-AUT-001',
    ]);
    await authority.revoke({ agent_id: agent.id });
    expect(refusal(await send(agent.pat, LIST))).toEqual([401, 'UIM-AUT-001']);
    for (const method of ['GET', 'DELETE']) expect((await fetch(guarded.servers.mcp.url, { method })).status).toBe(401);
    expect(await recordsOf(agent, 'decision')).toEqual([]);
  });

  test.each([
    ['a batch', [LIST, toolCall({}, TOOL, 2)], 400],
    ['a batch of one', [toolCall()], 400],
    ['a call with no id', { ...toolCall(), id: undefined }, 400],
    ['a name that is a list', toolCall({}, [TOOL]), 400],
    ['no params', { ...toolCall(), params: null }, 400],
    ['text that is not JSON', '{"method"', 400],
    ['null', 'null', 400],
    ['a body over 4 MiB', toolCall({ text: 'x'.repeat(2 ** 22) }), 413],
    ['an unmapped tool', toolCall({}, 'other'), 404],
    ['a tool named __proto__', toolCall({}, '__proto__'), 404],
    ['a second name', JSON.stringify(toolCall()).replace('"arguments"', '"name":"other","arguments"'), 404],
  ])('%s runs no tool', async (_, message, status) => {
    const [agent, before] = [await Agent.under(authority, PAID), (await guarded.ran()).length];
    expect((await send(agent.pat, message)).status).toBe(status);
    expect([(await guarded.ran()).length, await chargesOf(agent)]).toEqual([before, []]);
  });

  test('a body with no stated length is cut off at the limit too', async () => {
    const body = new Blob(['x'.repeat(2 ** 22 + 1)]).stream();
    const request = { method: 'POST', headers: { authorization: 'Bearer a.b.c' }, body, duplex: 'half' };
    expect((await fetch(guarded.servers.mcp.url, request)).status).toBe(413);
  });

  test('a call that the transport or the schema turns away is credited', async () => {
    const agent = await Agent.under(authority, PAID);
    expect((await send(agent.pat, toolCall(), { accept: 'text/plain' })).status).toBe(406);
    expect((await send(agent.pat, toolCall({ wait: 'long' }))).body.result.isError).toBe(true);
    await expectToBecome(() => chargesOf(agent), usd('0'));
  });

  test('a new mapping holds at once, and of two the one with this endpoint', async () => {
    const agent = await Agent.under(authority, PAID);
    const [first, second] = ['example.com:first:v1', 'example.com:second:v1'];
    await Promise.all([first, second].map((uid) => authority.addIntent(uid, { tool: 'other' })));
    const token = await agent.token();
    expect((await send('a.b.c', toolCall({}, 'other'))).status).toBe(401);
    expect((await send(token, toolCall({}, 'other'))).body.error.message).toMatch(/^Both example.com:/);
    await authority.addIntent(second, { tool: 'other', endpoint: guarded.resource });
    expect((await send(token, toolCall({}, 'other'))).status).toBe(200);
    expect(await recordsOf(agent, 'decision')).toMatchObject([{ intent_uid: second }]);
    expect((await authority.request('GET', '/v1/tools', undefined, token)).status).toBe(401);
  });

  test('a streaming session, behind Express, is one agent’s, and an id in use cannot win a credit', async () => {
    const [agent, stranger] = [await Agent.under(authority, PAID), await Agent.under(authority, PAID)];
    let finish;
    const work = ({ fail }) => (fail ? Promise.reject(new Error('No.')) : new Promise((resolve) => (finish = resolve)));
    const transport = await mcpTransport(work, { sessionIdGenerator: randomUUID });
    const server = await serve((guard) =>
      express().use(
        express.json(),
        guard.mcp(() => transport),
      ),
    );
    const params = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
    const { headers } = await post(server.url, agent.pat, { ...LIST, method: 'initialize', params });
    const inSession = ({ pat }, message) =>
      post(server.url, pat, message, { 'mcp-session-id': headers.get('mcp-session-id') });

    expect(refusal(await inSession(stranger, LIST))).toEqual([404, 'UIM-RES-001']);
    const slow = inSession(agent, toolCall({}, TOOL, 7));
    await expectToBecome(() => typeof finish, 'function');
    expect(refusal(await inSession(agent, { ...LIST, id: 7, method: 'no/such' }))).toEqual([400, 'UIM-PRO-001']);
    finish('done');
    expect((await slow).text).toMatch(/^event: message.*done/s);
    expect((await inSession(agent, toolCall({ fail: true }, TOOL, 8))).text).toContain('"isError":true');
    await server.guard.close();
    expect(await chargesOf(agent)).toEqual(usd('0.25'));
  });
});
