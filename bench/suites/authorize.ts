import assert from 'node:assert/strict';
import { Deployment, inParallel } from '../deployment.js';
import { alternate, figure, load, memoryOf, show, time } from '../measure.js';
import { withOpa } from '../peers/opa.js';
import { contextOf } from '../workload.js';

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1000, agents: 500, tokens: 1000 }, async (ours) => {
    const { authority, folder } = ours;
    const [jwk] = (await authority.request('GET', '/.well-known/jwks.json')).body.keys;
    const forOpa = ({ token, ask }: ReturnType<Deployment['calls']>[number]): string =>
      JSON.stringify({ input: { token, ...ask } });

    await withOpa(folder, ours.rules, jwk, async (url) => {
      const mixed = ours.calls(1000);
      mixed[0].token = `${mixed[0].token.slice(0, -6)}AAAAAA`;
      await inParallel(mixed.length, async (number) => {
        const { token, ask } = mixed[number];
        const { result } = await (await fetch(url, { method: 'POST', body: forOpa(mixed[number]) })).json();
        assert.equal((await authority.authorize(token, ask.target, { context: contextOf(ask) })).allowed, result);
      });

      // Only allowed calls are timed: they are the ones that count and charge, and a flood of denials is tallied, not recorded.
      const calls = ours.calls(1000, false);
      const hot = calls.map(() => calls[0]);
      for (const connections of [128, 32]) {
        const [mine, theirs, hotRate] = await alternate({
          [`${connections} connections, pat-authority`]: () => ours.authorize(calls, connections),
          [`${connections} connections, OPA`]: () => load(folder, { url, bodies: calls.map(forOpa), connections }),
          ...(connections === 128 && { 'one hot agent on one counter': () => ours.authorize(hot, connections) }),
        });
        show(`${connections} connections, against OPA`, `${figure(mine / theirs)}x`);
        if (hotRate) show('one hot agent, against many', `${figure(hotRate / mine)}x`);
        show("the server's memory", `${figure(memoryOf(authority.process.child.pid, 'VmRSS'))} MB`);
      }
      await alternate({ 'a lone caller': () => ours.authorize(calls, 1, 1) });
    });
    await time('stop and start on this store', 3, () => authority.restart());
  });
}
