import { described, HOST } from '../../test/gateways/shop.js';
import { Agent } from '../../test/support/agent.js';
import { atMost, policyOf, priced } from '../../test/support/policies.js';
import { Deployment, inParallel } from '../deployment.js';
import { alternate, figure, load, show, type Get, type Load } from '../measure.js';

const [INTENTS, AGENTS] = [1000, 500];

/** The request that each gateway makes for a call to this URI. */
const CHECKS: Record<string, (uri: string) => Get> = {
  '/gateways/nginx': (uri) => ({ path: '/gateways/nginx', headers: described('x-original', 'GET', HOST, uri) }),
  '/gateways/envoy': (uri) => ({ path: `/gateways/envoy${uri}`, headers: { host: HOST } }),
  '/gateways/forward-auth': (uri) => ({
    path: '/gateways/forward-auth',
    headers: described('x-forwarded', 'GET', HOST, uri),
  }),
};

export default async function (): Promise<void> {
  await Deployment.run({ rules: INTENTS, agents: 0, tokens: 0 }, async (ours) => {
    const { authority, folder, key } = ours;
    const calls = await meteredCalls(ours);
    const side = (path: string, bodies: Load['bodies'], headers: Load['headers']) => () =>
      ours.recorded(() => load(folder, { url: authority.url + path, bodies, headers, connections: 128 }));

    const bodies = calls.map(({ token, intent_uid }) => JSON.stringify({ token, intent_uid }));
    const sides = { '/v1/authorize': side('/v1/authorize', bodies, { authorization: `Bearer ${key}` }) };
    const routes = Object.entries(CHECKS).map(([route, checkOf]) => {
      const checks = calls.map(({ token, uri }) => {
        const { path, headers } = checkOf(uri);
        return { path, headers: { ...headers, authorization: `Bearer ${token}` } };
      });
      return [route, side(route, checks, { 'x-pat-key': key })] as const;
    });
    const [authorize, ...rates] = await alternate({ ...sides, ...Object.fromEntries(routes) });
    routes.forEach(([route], place) => show(`${route}, against /v1/authorize`, `${figure(rates[place] / authorize)}x`));
  });
}

/** A gateway sends no `context`, so these terms read none: each intent has a path template, a limit and a price. */
async function meteredCalls({
  authority,
  rules,
}: Deployment): Promise<Record<'token' | 'intent_uid' | 'uri', string>[]> {
  await inParallel(INTENTS, (number) =>
    authority.addIntent(rules[number].target, {
      endpoint: { method: 'GET', url: `https://${HOST}/v1/kind-${number}/{id}` },
      input_parameters: [{ name: 'id', type: 'string' }],
    }),
  );
  const terms = { action: 'execute', constraint: [atMost(1e9, 'day')], duty: [priced('0.0001')] };
  await authority.publish('default', policyOf({ permission: rules.map(({ target }) => ({ target, ...terms })) }));
  const tokens = await inParallel(AGENTS, async () => (await Agent.registered(authority)).token());
  return rules.map(({ target }, number) => ({
    token: tokens[number % AGENTS],
    intent_uid: target,
    uri: `/v1/kind-${number}/item-${number}?page=1`,
  }));
}
