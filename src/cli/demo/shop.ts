import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeJwt } from 'jose';
import { Agent, AgentKey } from '../../sdk/agent/index.js';
import { SECOND } from '../../lib/time.js';
import { packagedPath } from '../../platform/package.js';
import type { Schemas } from '../../sdk/api/types.js';
import { Api } from '../api.js';
import { INTENTS, intentUid, NEWCOMER, PARTS, POLICIES, SECOND_DEFAULT, SERVICE, type Edition } from './cast.js';
import { DemoAgent, unlessRefused } from './traffic.js';

type Shop = Record<keyof typeof PARTS, DemoAgent>;

/** Sets a service up through the public API, and takes its agents through a little of everything. */
export async function openShop(owner: Api): Promise<{ callers: DemoAgent[]; auditorKey: string }> {
  const newKey = async (name: string, role: Schemas['NewApiKey']['role']): Promise<string> =>
    (await owner.json('post', '/v1/api-keys', { body: { name, role } })).key;
  const auditorKey = await newKey('Demo auditor', 'auditor');
  const enforcer = new Api(owner.url, await newKey('Shop backend', 'enforcer'));

  await describe(owner);
  const callers = new Map<string, DemoAgent>();
  for (const [role, part] of Object.entries(PARTS))
    callers.set(role, await DemoAgent.registered(part, owner, enforcer));
  await playOpening(owner, Object.fromEntries(callers) as Shop);
  return { callers: [...callers.values()], auditorKey };
}

async function describe(owner: Api): Promise<void> {
  await owner.send('put', '/v1/service', { body: SERVICE });
  for (const { name, description, parameter } of INTENTS) {
    await owner.send('put', '/v1/intents/{uid}', {
      params: { path: { uid: intentUid(name) } },
      body: { intent_name: name, description, input_parameters: [{ name: parameter, type: 'string', required: true }] },
    });
  }
  for (const [name, edition] of Object.entries(POLICIES)) await publish(owner, name, edition);
}

async function publish(owner: Api, name: string, { starter, changes }: Edition, grace?: string): Promise<void> {
  const replacements = new Map(changes);
  const text = await readFile(packagedPath('policies', `${starter}.json`), 'utf8');
  const body = JSON.parse(text, (_, value: unknown) => replacements.get(value) ?? value) as Record<string, unknown>;
  await owner.send('put', '/v1/policies/{name}', { params: { path: { name }, query: { public: true, grace } }, body });
}

async function playOpening(owner: Api, shop: Shop): Promise<void> {
  const { shopper, subscriber, shortOfCredit, freeRider, suspended } = shop;
  for (const caller of Object.values(shop)) await caller.call();
  const deadline = sleep(1.1 * SECOND);
  await shopper.call('failed');
  await shortOfCredit.callTimes(3);
  await freeRider.callTimes(12);

  await owner.send('patch', '/v1/agents/{id}', { params: suspended.params, body: { status: 'suspended' } });
  await suspended.call();

  // The shopper moves to the new version, and the other agent on this policy stays bound to the first.
  await publish(owner, 'default', SECOND_DEFAULT, 'P7D');
  await shopper.sign();
  await shopper.callTimes(30);

  await subscriber.callTimes(15);
  await owner.send('post', '/v1/agents/{id}/payments', {
    params: subscriber.params,
    body: { amount: '49', currency: 'EUR', reference: 'invoice-0001' },
  });
  const { jti } = decodeJwt(subscriber.token);
  await owner.send('post', '/v1/revocations', { body: { jti, reason: 'The token appeared in a build log.' } });
  await subscriber.call();
  await subscriber.sign();

  const newcomer = new Agent({ url: owner.url, id: NEWCOMER, key: AgentKey.generate() });
  await unlessRefused(newcomer.sign(await newcomer.terms()));
  await deadline;
  await shop.late.call();
}
