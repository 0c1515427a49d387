import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeJwt } from 'jose';
import { Agent, AgentKey } from '../../sdk/agent/index.js';
import { SECOND } from '../../lib/time.js';
import { packagedPath } from '../../platform/package.js';
import { Api } from '../api.js';
import { INTENTS, intentUid, NEWCOMER, PARTS, POLICIES, SECOND_DEFAULT, SERVICE, type Edition } from './cast.js';
import { Caller, unlessRefused } from './traffic.js';

type Shop = Record<keyof typeof PARTS, Caller>;

/** Sets a service up through the public API, and takes its agents through a little of everything. */
export async function openShop(owner: Api): Promise<{ callers: Caller[]; auditorKey: string }> {
  const newKey = async (name: string, role: string): Promise<string> =>
    (await owner.json<{ key: string }>('POST', '/v1/api-keys', { name, role })).key;
  const auditorKey = await newKey('Demo auditor', 'auditor');
  const enforcer = new Api(owner.url, await newKey('Shop backend', 'enforcer'));

  await describe(owner);
  const callers = new Map<string, Caller>();
  for (const [role, part] of Object.entries(PARTS)) callers.set(role, await Caller.registered(part, owner, enforcer));
  await playOpening(owner, Object.fromEntries(callers) as Shop);
  return { callers: [...callers.values()], auditorKey };
}

async function describe(owner: Api): Promise<void> {
  await owner.send('PUT', '/v1/service', SERVICE);
  for (const { name, description, parameter } of INTENTS) {
    const input_parameters = [{ name: parameter, type: 'string', required: true }];
    await owner.send('PUT', `/v1/intents/${intentUid(name)}`, { intent_name: name, description, input_parameters });
  }
  for (const [name, edition] of Object.entries(POLICIES)) await publish(owner, `${name}?public=true`, edition);
}

async function publish(owner: Api, target: string, { starter, changes }: Edition): Promise<void> {
  const replacements = new Map(changes);
  const text = await readFile(packagedPath('policies', `${starter}.json`), 'utf8');
  const policy = JSON.parse(text, (_, value: unknown) => replacements.get(value) ?? value) as object;
  await owner.send('PUT', `/v1/policies/${target}`, policy);
}

async function playOpening(owner: Api, shop: Shop): Promise<void> {
  const { shopper, subscriber, shortOfCredit, freeRider, suspended } = shop;
  for (const caller of Object.values(shop)) await caller.call();
  const deadline = sleep(1.1 * SECOND);
  await shopper.call('failed');
  await shortOfCredit.callTimes(3);
  await freeRider.callTimes(12);

  await owner.send('PATCH', suspended.path, { status: 'suspended' });
  await suspended.call();

  // The shopper moves to the new version, and the other agent on this policy stays bound to the first.
  await publish(owner, 'default?public=true&grace=P7D', SECOND_DEFAULT);
  await shopper.sign();
  await shopper.callTimes(30);

  await subscriber.callTimes(15);
  await owner.send('POST', `${subscriber.path}/payments`, { amount: '49', currency: 'EUR', reference: 'invoice-0001' });
  const { jti } = decodeJwt(subscriber.token);
  await owner.send('POST', '/v1/revocations', { jti, reason: 'The token appeared in a build log.' });
  await subscriber.call();
  await subscriber.sign();

  const newcomer = new Agent({ url: owner.url, id: NEWCOMER, key: AgentKey.generate() });
  await unlessRefused(newcomer.sign(await newcomer.terms()));
  await deadline;
  await shop.late.call();
}
