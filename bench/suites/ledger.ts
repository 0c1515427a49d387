import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeJwt } from 'jose';
import { ADMIN_KEY } from '../../test/support/authority.js';
import { launch } from '../../test/support/program.js';
import { Deployment } from '../deployment.js';
import { fill, SIZES } from '../fill.js';
import { alternate, figure, memoryOf, show, showRuns, time, withPeakMemory } from '../measure.js';
import { odrlOf } from '../workload.js';
import { timePages } from './console.js';

const RULES = Number(process.env.BENCH_RULES ?? 10);
const RARE = 'example.com:rare:v1';

async function searches(ours: Deployment, size: number): Promise<void> {
  const get = (path: string): Promise<{ time: string }> => ours.authority.must('GET', path);
  const somewhere = (round: number): number => Math.floor(((round * 0.618) % 1) * size);
  await time('a receipt', 50, (round) => get(`/v1/records/${somewhere(round)}/proof`));
  await time('a consistency proof', 20, (round) => get(`/v1/ledger/consistency?from=${somewhere(round) + 1}`));
  const times = await Promise.all(
    Array.from({ length: 20 }, async (_, round) => (await get(`/v1/records/${somewhere(round)}`)).time),
  );
  const filters: Record<string, (round: number) => string> = {
    agent: (round) => `agent_id=agent-${round}&after=${somewhere(round)}`,
    time: (round) => `from=${times[round]}`,
    token: (round) => `jti=${decodeJwt(ours.tokens[round]).jti}&order=desc`,
    'a rare intent': () => `intent_uid=${RARE}`,
    'a common intent': (round) => `intent_uid=${ours.rules[round % RULES].target}&order=desc`,
    'agent and intent that never meet': (round) => `agent_id=agent-${round + 1}&intent_uid=${ours.rules[0].target}`,
    kind: () => 'kind=revocation',
    denied: () => 'allowed=false&order=desc',
    'trust channel': () => 'verified=mtls',
  };
  for (const [name, query] of Object.entries(filters))
    await time(`a page by ${name}`, 20, (round) => get(`/v1/records?${query(round)}`));
  await time("one agent's statement", 5, (round) => get(`/v1/statements?agent_id=agent-${round + 20}`));
  await time("one agent's adherence report", 5, (round) => get(`/v1/reports/adherence?agent_id=agent-${round + 30}`));
}

async function overviews({ authority }: Deployment, size: number): Promise<void> {
  const rolledUp = async (): Promise<void> => {
    while (!(await authority.sql(`SELECT FROM activity WHERE subject = 'cursor' AND amount >= ${size}`)).length)
      await sleep(100);
  };
  await authority.sql('TRUNCATE activity');
  await time("the overview's sums, rebuilt from nothing", 1, rolledUp);
  for (const range of ['hour', 'day', 'week', 'month']) {
    await time(`the overview of the last ${range}`, 20, async () => {
      const { uncounted_records, calls } = await authority.must('GET', `/v1/overview?range=${range}`);
      assert(uncounted_records === 0 && calls.allowed > 0);
    });
  }
}

async function offline({ authority, folder }: Deployment, size: number): Promise<void> {
  const file = join(folder, 'ledger.jsonl');
  await time('pat-authority export', 1, async () => assert.equal((await authority.command('export', file)).code, 0));
  const start = performance.now();
  const key = await authority.must('GET', '/v1/ledger/key');
  const { stdout, peak } = await withPeakMemory(launch(['verify', file, '--key', key, '--json']));
  const { ok, records } = JSON.parse(stdout);
  assert(ok && records.decision > size * 0.9);
  show(
    'pat-authority verify, with replay',
    `${figure((records.decision * 1000) / (performance.now() - start))} decisions/s, in ${figure(peak)} MB`,
  );
  rmSync(file);
}

export default async function (): Promise<void> {
  await Deployment.run({ rules: RULES, agents: 500, tokens: 1000 }, async (ours) => {
    const { authority } = ours;
    const calls = ours.calls(1000, false);

    const bytes = async (): Promise<number> =>
      Number((await authority.sql('SELECT pg_database_size(current_database()) AS bytes'))[0].bytes);
    const [empty, setUp] = [await bytes(), await ours.size()];
    const rate = (): Promise<unknown> =>
      alternate({ 'authorize, 128 connections': () => ours.authorize(calls, 128, 2) });
    console.log(' with an empty ledger');
    await rate();
    for (const wanted of SIZES) {
      await authority.authorize(ours.tokens[0], RARE);
      await fill(ours, calls, wanted - (await ours.size()));
      const size = await ours.size();
      console.log(` at ${figure(size)} records`);

      show('disk for each decision, indexes included', `${figure(((await bytes()) - empty) / (size - setUp))} bytes`);
      show("the server's memory", `${figure(memoryOf(authority.process.child.pid, 'VmRSS'))} MB`);
      await overviews(ours, size);
      await searches(ours, size);
      await offline(ours, size);
      await rate();
      if (wanted > SIZES[0]) continue;

      await timePages(authority.url, ADMIN_KEY);

      const replay = (): Promise<unknown> =>
        authority.must('POST', '/v1/policies/default/replay', { policy: odrlOf(ours.rules, false) });
      await time('a draft, replayed over all of it', 1, replay);
      const beside = replay();
      showRuns('authorize, beside a draft replay', [await ours.authorize(calls, 128, 5)]);
      await beside;
    }
  });
}
