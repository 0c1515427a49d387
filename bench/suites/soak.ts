import { randomUUID } from 'node:crypto';
import { createHistogram } from 'node:perf_hooks';
import { setTimeout } from 'node:timers/promises';
import { Deployment } from '../deployment.js';
import { figure, memoryOf, show } from '../measure.js';
import { asksOf, contextOf } from '../workload.js';

const MINUTES = Number(process.env.BENCH_MINUTES ?? 10);
/** Requests a second to each store. */
const RATE = Number(process.env.BENCH_RATE ?? 300);
const STORES = { embedded: ['embedded'], postgres: ['postgres'], both: ['embedded', 'postgres'] };
/** A server that is this far behind has not kept the rate. */
const MOST_IN_FLIGHT = 2000;

/** Of each hundred requests: 5 sign for a new token, 5 report an outcome, and 90 are calls, 20 with an idempotency key. */
function mixFor({ authority, agents, rules, tokens }: Deployment): (number: number) => Promise<unknown> {
  const asks = asksOf(rules, 1000);
  let allowed: number | undefined;
  return async (number) => {
    const place = number % 20;
    if (place === 0) {
      const slot = (number / 20) % tokens.length;
      tokens[slot] = await agents[slot % agents.length].token();
    } else if (place === 1 && allowed !== undefined) {
      const record = allowed;
      allowed = undefined;
      await authority.must('POST', '/v1/outcomes', { record, outcome: number % 3 ? 'succeeded' : 'failed' });
    } else {
      const ask = asks[number % asks.length];
      const more = { context: contextOf(ask), idempotency_key: place < 6 ? randomUUID() : undefined };
      const answer = await authority.authorize(tokens[(number * 7) % tokens.length], ask.target, more);
      if (answer.status === 401) throw new Error(`A token was refused: ${answer.code}.`);
      if (answer.allowed) allowed = answer.record;
    }
  };
}

/** Requests leave on a schedule and are timed from when they were due, so a stall shows in full. Any failure ends the soak. */
async function soak(name: string, ours: Deployment): Promise<void> {
  const [send, times, inFlight] = [mixFor(ours), createHistogram(), new Set<Promise<unknown>>()];
  let failure: unknown;
  let number = 0;
  const start = performance.now();
  for (let minute = 0; minute < MINUTES; minute++) {
    const began = performance.now();
    for (const last = Math.min(minute + 1, MINUTES) * 60 * RATE; number < last; number++) {
      const due = start + (number * 1000) / RATE;
      if (due > performance.now()) await setTimeout(due - performance.now());
      if (inFlight.size > MOST_IN_FLIGHT)
        failure ??= new Error(`The ${name} store fell behind ${RATE} requests a second.`);
      if (failure) throw failure;
      const request = send(number)
        .then(() => times.record(Math.max(1, Math.round((performance.now() - due) * 1000))))
        .catch((error: unknown) => (failure ??= error))
        .finally(() => inFlight.delete(request));
      inFlight.add(request);
    }
    const rate = (times.count * 1000) / (performance.now() - began);
    const [p50, p99] = [50, 99].map((share) => figure(times.percentile(share) / 1000));
    const memory = figure(memoryOf(ours.authority.process.child.pid, 'VmRSS'));
    show(`${name}, minute ${minute + 1}`, `${figure(rate)} /s, p50 ${p50} ms, p99 ${p99} ms, RSS ${memory} MB`);
    times.reset();
  }
  await Promise.all(inFlight);
  if (failure) throw failure;
}

/** Sets up every store before any is timed. */
async function soakAll([name, ...rest]: string[], ready: [string, Deployment][] = []): Promise<void> {
  if (!name) return void (await Promise.all(ready.map((store) => soak(...store))));
  const size = { rules: 100, agents: 100, tokens: 1000, embedded: name === 'embedded' };
  await Deployment.run(size, (ours) => soakAll(rest, [...ready, [name, ours]]));
}

export default async function (): Promise<void> {
  const choice = process.env.BENCH_STORE ?? 'both';
  if (!Object.hasOwn(STORES, choice)) throw new Error(`BENCH_STORE must be one of ${Object.keys(STORES).join(', ')}.`);
  if (!(MINUTES > 0 && MINUTES <= 1440 && RATE > 0))
    throw new Error('BENCH_MINUTES (to 1440) and BENCH_RATE must be numbers above 0.');
  await soakAll(STORES[choice]);
}
