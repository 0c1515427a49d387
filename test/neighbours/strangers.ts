/** What someone with no key or token can try. Each scenario sets itself up, and gives the abuse. */
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { Agent } from '../support/agent.js';
import { until } from '../support/time.js';
import { inParallel, leaveUnread, publishedLarge, statusesOf, times } from './fixtures.js';

const ELSEWHERE = { 'x-forwarded-for': '192.0.2.7' };

function padded(agent, padding) {
  const request = { agent_id: agent.id, agent_public_key: agent.pem, signed_policy: 'a.b.c' };
  return `${JSON.stringify(request).slice(0, -1)},"padding":${padding}}`;
}

const emptyObjects = (count) => `[${'{},'.repeat(count)}{}]`;

const floodWithPadding = (authority, limit) => {
  const body = Buffer.from(padded(new Agent(authority), emptyObjects(2_700_000 * Math.min(authority.scale * 2, 1))));
  return async () => {
    for (const reply of await times(12, () => authority.request('POST', '/pat/issue', body))) {
      assert.equal(reply.status, 413);
      assert.match(reply.body.error.message, limit);
    }
  };
};

export const SCENARIOS = {
  // First, as the limit follows the largest policy that is published.
  '12 token requests of 8 MB, under small policies': (authority) => floodWithPadding(authority, /limit of \d{6} bytes/),

  async '12 token requests of 8 MB, under 10,000 rules'(authority) {
    await publishedLarge(authority);
    return floodWithPadding(authority, /limit of 1000 values/);
  },

  async '12 genuine signatures over 5 MB of empty objects'(authority) {
    await publishedLarge(authority);
    const agent = new Agent(authority);
    const jws = await agent.sign({ padding: Array(1_500_000 * authority.scale).fill({}) });
    return async () => assert.deepEqual(statusesOf(await times(12, () => agent.present(jws))), { 403: 12 });
  },

  async '30 wrong detached signatures, under 10,000 rules'(authority) {
    const { digest } = await publishedLarge(authority);
    const agent = Object.assign(await Agent.registered(authority, { policies: ['large'] }), { digest });
    return async () => {
      const wrong = times(30, () => agent.present(randomBytes(64).toString('hex')));
      assert.deepEqual(statusesOf(await wrong), { 401: 30 });
      await agent.token();
    };
  },

  async '150 fetches of 10,000 rules that are never read'(authority) {
    const { digest } = await publishedLarge(authority);
    const path = `/uim-policy.json?digest=${digest}`;
    return async () => {
      // Several on each connection, or the system's own buffers would take them.
      const sockets = await times(30, () => leaveUnread(authority, path, 5 / authority.scale));
      await until(() => sockets.some(({ wasAnswered }) => wasAnswered));
      await setTimeout(1000);
      assert.equal((await authority.request('GET', path, undefined, undefined, ELSEWHERE)).status, 200);
      assert.ok(
        sockets.some(({ wasAnswered }) => !wasAnswered),
        'Every answer is held in memory.',
      );
      for (const socket of sockets) socket.destroy();
      // All that they held is given back, for replies that never had the connection too.
      assert.deepEqual(statusesOf(await times(20, () => authority.request('GET', path))), { 200: 20 });
    };
  },

  async '1,100 requests for approval'(authority) {
    const apply = async (agent, headers) => {
      const signed_policy = await agent.sign((await agent.fetchPolicy()).body);
      const body = { agent_id: agent.id, agent_public_key: agent.pem, signed_policy };
      return authority.request('POST', '/pat/issue', body, undefined, headers);
    };
    const [before, after] = [new Agent(authority), new Agent(authority)];
    await apply(before);
    return async () => {
      const replies = [];
      await inParallel(1100, async () => replies.push(await apply(new Agent(authority, { alg: 'EdDSA' }))));
      assert.deepEqual(statusesOf(replies), { 403: 999, 429: 101 });
      assert.match(replies.at(-1).body.error.message, /1000 agents await approval/);
      assert.equal((await apply(after, ELSEWHERE)).status, 403);
      const waiting = (await authority.all('/v1/enrolments')).map(({ agent_id }) => agent_id);
      assert.deepEqual([waiting.length, waiting.includes(before.id), waiting.includes(after.id)], [1000, true, true]);
    };
  },

  '2,000 requests with made-up keys and tokens': (authority) => async () => {
    const header = Buffer.from('{"alg":"ES256","kid":"made-up"}').toString('base64url');
    const replies = [];
    await inParallel(2000 * authority.scale, async (number) => {
      const [path, bearer] = number % 2 ? ['/v1/agents', `pak_${number}`] : ['/pat/usage', `${header}.e30.AAAA`];
      replies.push(await authority.request('GET', path, undefined, bearer));
    });
    assert.deepEqual(statusesOf(replies), { 401: replies.length });
  },
};
