import { connect } from 'node:net';
import { atMost, policyOf, priced, where } from '../support/policies.js';

export const times = (count, work) => Promise.all(Array.from({ length: count }, (_, number) => work(number)));

export async function inParallel(count, work) {
  let next = 0;
  await times(32, async () => {
    while (next < count) await work(next++);
  });
}

/** How many of the replies have each status. */
export const statusesOf = (replies) =>
  replies.reduce((counts, { status }) => ({ ...counts, [status]: (counts[status] ?? 0) + 1 }), {});

/** Each rule has a target, a limit and a price. Each `edition` is a different document. */
export const largePolicy = (rules, edition = 0) =>
  policyOf({
    permission: Array.from({ length: rules }, (_, number) => ({
      action: 'execute',
      target: number ? `example.com:intent-${number}:v1` : 'example.com:search:v1',
      constraint: [atMost(1000 + edition, 'day'), where('purpose', 'isAnyOf', ['research', `shopping-${number % 7}`])],
      duty: [priced('0.01')],
    })),
  });

/** Makes something once for each server. */
export function shared(make) {
  const made = new WeakMap();
  return (authority) => made.get(authority) ?? made.set(authority, make(authority)).get(authority);
}

export const publishedLarge = shared((authority) => authority.publish('large', largePolicy(10_000 * authority.scale)));

export const auditorKey = shared(
  async (authority) => (await authority.must('POST', '/v1/api-keys', { name: 'Auditor', role: 'auditor' })).key,
);

/** Sends requests down one connection, and reads no more of the answers than their first bytes. */
export function leaveUnread({ url }, path, count = 1, headers = {}) {
  const { hostname, port } = new URL(url);
  const lines = Object.entries({ host: hostname, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
  const socket = connect(port, hostname).on('error', () => undefined);
  socket.once('data', () => Object.assign(socket.pause(), { wasAnswered: true }));
  socket.write(`GET ${path} HTTP/1.1\r\n${lines.join('')}\r\n`.repeat(count));
  return socket;
}
