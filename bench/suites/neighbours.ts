/** How long an honest agent, calling every 20 ms, waits at worst while someone else misbehaves. The heap is 1 GB. */
import { setTimeout } from 'node:timers/promises';
import { SCENARIOS as FORWARDING } from '../../test/neighbours/forwarding.js';
import { Neighbourhood } from '../../test/neighbours/neighbourhood.js';
import { SCENARIOS } from '../../test/neighbours/scenarios.js';
import { makeStore, POSTGRES } from '../../test/support/store.js';
import { figure, show } from '../measure.js';

export default async function (): Promise<void> {
  const neighbourhood = await Neighbourhood.start(1, await makeStore(process.env.BENCH_EMBEDDED ? null : POSTGRES));
  const chosen = Object.entries({ ...SCENARIOS, ...FORWARDING }).filter(([name]) =>
    new RegExp(process.env.BENCH_SCENARIO ?? '').test(name),
  );
  try {
    for (const [name, scenario] of [['nothing', () => () => setTimeout(3000)], ...chosen]) {
      const { calls, failures, worst, peak } = await neighbourhood.during(await scenario(neighbourhood.authority));
      show(
        `${name}  `,
        `worst ${figure(worst)} ms, ${failures.length} of ${calls} calls failed, peak ${figure(peak)} MB`,
      );
    }
  } finally {
    await neighbourhood.authority.stop();
  }
}
