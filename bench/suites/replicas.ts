import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { startReplicas } from '../../test/support/replicas.js';
import { authorizeBodyOf, Deployment } from '../deployment.js';
import { alternate, figure, load, show, type Run } from '../measure.js';

const CONNECTIONS = 128;

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1000, agents: 500, tokens: 1000 }, async (ours) => {
    const { authority: first, folder, key } = ours;
    const [second] = await startReplicas(first.store, [{ PAT_ISSUER: first.url }]);
    const calls = ours.calls(1000, false);
    const bodies = calls.map(authorizeBodyOf);
    const half = ({ url }: { url: string }): Promise<Run> =>
      load(mkdtempSync(join(folder, 'load-')), {
        url: `${url}/v1/authorize`,
        bodies,
        headers: { authorization: `Bearer ${key}` },
        connections: CONNECTIONS / 2,
      });
    // Both sides have two generators, so that they take the same share of the processors.
    const spread = (replicas: { url: string }[]) => () =>
      ours.recorded(async () => together(await Promise.all(replicas.map(half))));
    try {
      const [one, two] = await alternate({
        [`one replica, ${CONNECTIONS} connections`]: spread([first, first]),
        [`two replicas, ${CONNECTIONS / 2} connections each`]: spread([first, second]),
      });
      show('two replicas, against one', `${figure(two / one)}x`);
    } finally {
      await second.halt();
    }
  });
}

/** Two runs at the same time as one, with the worse of their latencies. Each counted the other's generator in its CPU. */
function together([a, b]: Run[]): Run {
  const requests = a.requests + b.requests;
  return {
    requests,
    rate: a.rate + b.rate,
    p50: Math.max(a.p50, b.p50),
    p99: Math.max(a.p99, b.p99),
    cpu: (a.cpu * a.requests + b.cpu * b.requests) / 2 / requests,
  };
}
