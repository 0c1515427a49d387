/**
 * Ways in which one caller can overuse /uim/execute and UAI-1. A scenario sets itself up and gives its abuse, which
 * runs once, stops its own backend and gives what the abuser saw.
 */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { setTimeout } from 'node:timers/promises';
import { Agent } from '../support/agent.js';
import { recordingBackend } from '../support/backend.js';
import { until } from '../support/time.js';
import { intentRequest, send } from '../support/uai.js';
import { owedBy, PAID } from '../uai/service.js';

/** Just under the 8 MiB that a backend may send. */
export const LARGE_ANSWER = Buffer.from(
  JSON.stringify(Array.from({ length: 80_000 }, (_, id) => ({ name: 'é'.repeat(40), id }))),
);

/** Just under the 256 KiB of a request, and as costly to parse as that can be. */
const MANY_VALUES = Array.from({ length: 84_000 }, () => ({}));

const PARAMETERS = { items: { type: 'array' }, code: { type: 'string', pattern: '(?:[ab]?){900}c$' } };

export const answerLarge = (response) =>
  response.writeHead(200, { 'content-type': 'application/json' }).end(LARGE_ANSWER);

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

/** How many there are of each status. */
function tally(statuses) {
  const counts = {};
  for (const status of statuses) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** Gives the reply once its headers have come. Nothing more of it is read until `drain`. */
async function post({ authority, pat }, path, text) {
  const headers = { 'content-type': 'application/json', ...(pat && { authorization: `Bearer ${pat}` }) };
  const [reply] = await once(
    request(authority.url + path, { method: 'POST', headers, agent: false }).end(text),
    'response',
  );
  return reply;
}

/** It parses nothing, so that the abuse does not slow whoever measures it from the same process. */
async function drain(reply) {
  await once(reply.resume(), 'end');
  return reply.statusCode;
}

const flood = async (count, ...what) => tally(await times(count, () => post(...what).then(drain)));

/** The same, but no reply is read for the first two seconds. */
async function floodUnread(count, ...what) {
  const pause = setTimeout(2000);
  return tally(await times(count, async () => drain((await Promise.all([post(...what), pause]))[0])));
}

/** An agent that pays 1 for each call, and an intent whose backend does `answer`. */
async function setUp(authority, answer = (response) => response.end()) {
  const backend = await recordingBackend({ '/': answer });
  const intent = `example.com:${randomUUID()}:v1`;
  await authority.addIntent(intent, { upstream: backend.url, input_parameters: PARAMETERS });
  const agent = await Agent.under(authority, PAID);
  return {
    agent,
    backend,
    message: (changes = {}) => JSON.stringify(intentRequest(agent.id, intent, changes)),
    execution: (parameters = {}) => JSON.stringify({ intent_uid: intent, parameters }),
    abuse: (work) => async () => {
      try {
        return { statuses: await work(), forwarded: backend.seen.length, owed: await owedBy(agent) };
      } finally {
        backend.stop();
      }
    },
  };
}

const MESSAGES = '/uai/v1/messages';
const EXECUTE = '/uim/execute';
const ASYNC = { delivery: { mode: 'async' } };

export const SCENARIOS: Record<string, (authority) => Promise<() => Promise<object>>> = {
  async 'repeats of a message with a large result'(authority) {
    const { agent, message, abuse } = await setUp(authority, answerLarge);
    const text = message();
    await flood(1, agent, MESSAGES, text);
    return abuse(() => floodUnread(60, agent, MESSAGES, text));
  },

  async 'large answers to messages'(authority) {
    const { agent, message, abuse } = await setUp(authority, answerLarge);
    return abuse(async () => tally(await times(10, () => post(agent, MESSAGES, message()).then(drain))));
  },

  async 'large answers to execute, left unread'(authority) {
    const { agent, execution, abuse } = await setUp(authority, answerLarge);
    return abuse(() => floodUnread(60, agent, EXECUTE, execution()));
  },

  async 'a queue of slow tasks'(authority) {
    const { agent, backend, message, abuse } = await setUp(authority, (response) =>
      setTimeout(500).then(() => response.end()),
    );
    return abuse(async () => {
      const statuses = await times(200, async () => (await send(agent, message(ASYNC))).status);
      await until(() => backend.seen.length === 200);
      await setTimeout(1000);
      return tally(statuses);
    });
  },

  async 'copies of a running message'(authority) {
    const { agent, message, abuse } = await setUp(authority, (response) => setTimeout(2000).then(() => response.end()));
    return abuse(() => flood(300, agent, MESSAGES, message()));
  },

  async 'messages of many values'(authority) {
    const { agent, message, abuse } = await setUp(authority);
    const text = message({ body: { parameters: { items: MANY_VALUES } } });
    return abuse(() => flood(12, agent, MESSAGES, text));
  },

  async 'messages of many values, with no token'(authority) {
    const { message, abuse } = await setUp(authority);
    const text = message({ extensions: MANY_VALUES });
    return abuse(() => flood(30, { authority }, MESSAGES, text));
  },

  async 'validations of many values'(authority) {
    const { message, abuse } = await setUp(authority);
    const text = message({ extensions: MANY_VALUES });
    return abuse(() => flood(12, { authority }, '/uai/v1/validate', text));
  },

  async 'executions of many values'(authority) {
    const { agent, execution, abuse } = await setUp(authority, (response) =>
      setTimeout(2000).then(() => response.end()),
    );
    const text = execution({ items: MANY_VALUES });
    return abuse(() => flood(40, agent, EXECUTE, text));
  },

  async 'parameters that are costly to match'(authority) {
    const { agent, execution, abuse } = await setUp(authority);
    return abuse(() => flood(20, agent, EXECUTE, execution({ code: `c${'ab'.repeat(1000)}` })));
  },
};
