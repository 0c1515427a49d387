/** `/v1/authorize/batch` of 100, against OPA deciding one call a request, and 100 in one query. */
import assert from 'node:assert/strict';
import { Deployment } from '../deployment.js';
import { alternate, figure, inBatches, load, perCall, show } from '../measure.js';
import { withOpa } from '../peers/opa.js';
import { contextOf } from '../workload.js';

const SIZE = 100;
const CONNECTIONS = 8;

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1000, agents: 500, tokens: 1000 }, async (ours) => {
    const { authority, folder } = ours;
    const [jwk] = (await authority.request('GET', '/.well-known/jwks.json')).body.keys;
    const inputOf = ({ token, ask }: ReturnType<Deployment['calls']>[number]): object => ({ token, ...ask });

    await withOpa(folder, ours.rules, jwk, async (url) => {
      const batchUrl = url.replace(/allow$/, 'batch');
      const queryOf = (batch): string => JSON.stringify({ input: { calls: batch.map(inputOf) } });
      const mixed = ours.calls(SIZE);
      const { result } = await (await fetch(batchUrl, { method: 'POST', body: queryOf(mixed) })).json();
      const { answers } = await authority.must('POST', '/v1/authorize/batch', {
        calls: mixed.map(({ token, ask }) => ({ token, intent_uid: ask.target, context: contextOf(ask) })),
      });
      assert.deepEqual(
        answers.map(({ allowed }) => allowed),
        result,
      );

      const calls = ours.calls(1000, false);
      const singly = calls.map((call) => JSON.stringify({ input: inputOf(call) }));
      const queries = inBatches(calls, SIZE).map(queryOf);
      const [mine, opa, opaBatched] = await alternate({
        'batches, pat-authority': () => ours.authorizeBatches(calls, SIZE, CONNECTIONS),
        'one call a request, 128 connections, OPA': () => load(folder, { url, bodies: singly, connections: 128 }),
        'batches, OPA': async () =>
          perCall(await load(folder, { url: batchUrl, bodies: queries, connections: CONNECTIONS }), SIZE),
      });
      show('against OPA, one call a request', `${figure(mine / opa)}x`);
      show('against OPA in batches', `${figure(mine / opaBatched)}x`);
    });
  });
}
