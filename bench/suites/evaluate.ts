import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Policy } from 'pat-authority/odrl';
import { figure, median, ROUNDS, show } from '../measure.js';
import { casbin, cedar, opaWasm, type Engine } from '../peers/engines.js';
import { asksOf, contextOf, odrlOf, rulesOf, type Rule } from '../workload.js';

async function ours(rules: Rule[]): Promise<Engine> {
  // As a user calls it. Every engine reads the clock for each decision.
  const policy = await Policy.read(odrlOf(rules, false));
  return (ask) => {
    const request = { assignee: 'a', action: 'execute', target: ask.target, context: contextOf(ask) };
    return () => policy.allows(request);
  };
}

function rateOf(calls: (() => boolean)[]): number {
  const start = performance.now();
  let made = 0;
  for (; performance.now() - start < 300; made += calls.length) for (const call of calls) call();
  return (made * 1000) / (performance.now() - start);
}

export default async function (): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'pat-bench-'));
  for (const count of [1, 100, 1000]) {
    const rules = rulesOf(count);
    const engines = {
      'pat-authority': await ours(rules),
      Cedar: cedar(rules),
      Casbin: await casbin(rules),
      'OPA Wasm': await opaWasm(rules, folder),
    };
    const sides = Object.entries(engines).map(([name, engine]) => ({
      name,
      calls: asksOf(rules, 1000).map(engine),
      rates: [] as number[],
    }));
    const verdicts = sides.map(({ calls }) => calls.map((call) => call()));
    assert.equal(verdicts[0].filter(Boolean).length, 900);
    for (const theirs of verdicts) assert.deepEqual(theirs, verdicts[0]);

    for (let round = 0; round <= ROUNDS; round++) for (const { calls, rates } of sides) rates.push(rateOf(calls));
    const [mine, ...peers] = sides.map(({ name, rates: [, ...rates] }) => {
      show(
        `${count} rules, ${name}`,
        `${figure(median(rates))} /s (${figure(Math.min(...rates))} to ${figure(Math.max(...rates))})`,
      );
      return median(rates);
    });
    show(`${count} rules, against the best peer`, `${figure(mine / Math.max(...peers))}x`);
  }
  rmSync(folder, { recursive: true });
}
