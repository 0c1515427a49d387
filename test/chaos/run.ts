import { setTimeout } from 'node:timers/promises';
import { acknowledged, answers, idempotency, limits, revocations, signatures } from './check-history.js';
import { checkpoints, money, recovery, replay, type Aftermath } from './check-servers.js';
import { Cluster, FAULTS, type Fault } from './cluster.js';
import { coverageOf } from './coverage.js';
import { History } from './history.js';
import { Random } from './random.js';
import { Client, World } from './workload.js';

const CLIENTS = 16;

const CHECKS = {
  acknowledged,
  limits,
  revocations,
  idempotency,
  signatures,
  money,
  checkpoints,
  answers,
  recovery,
  replay,
};
export type CheckName = keyof typeof CHECKS;

export interface Trial {
  seed: string;
  seconds: number;
  replicas: number;
  faults?: readonly Fault[];
  /** Runs this check alone, and asks for no coverage. */
  only?: CheckName;
}

/** Prints what happened and what each check found, and gives the names of those that failed. */
export async function run(trial: Trial, interrupted: AbortSignal): Promise<string[]> {
  const cluster = new Cluster();
  try {
    await cluster.start(trial.replicas);
    const history = await drive(cluster, trial, interrupted);
    interrupted.throwIfAborted();
    const lines = (await cluster.replicas[0].must('GET', '/v1/ledger/export')).trim().split('\n');
    const records = lines.slice(0, -1).map((line) => JSON.parse(line));
    console.log(`  ${history.exchanges.length} requests, ${records.length} records`);
    return await judge({ cluster, history, records }, trial.only);
  } catch (error) {
    for (const lapse of cluster.lapses) console.log(`  ${lapse}`);
    throw error;
  } finally {
    await cluster.remove();
  }
}

async function drive(
  cluster: Cluster,
  { seed, seconds, faults = FAULTS }: Trial,
  interrupted: AbortSignal,
): Promise<History> {
  const world = new World(cluster, new History());
  const clients = Array.from(
    { length: CLIENTS },
    (_, number) => new Client(world, new Random(seed, `client ${number}`)),
  );
  await clients[0].prepare();

  const stop = new AbortController();
  const random = new Random(seed, 'faults');
  async function inflictFaults(): Promise<void> {
    const end = performance.now() + seconds * 1000;
    // In shuffled rounds, and the first is always finished, so that every kind comes up.
    const goesOn = () => performance.now() < end || cluster.inflicted.length < faults.length;
    for (let round: Fault[] = []; goesOn() && !interrupted.aborted;) {
      if (!round.length) round = random.shuffled(faults);
      await setTimeout(random.between(500, 2000));
      if (faults.length) await cluster.inflict(round.pop(), random);
    }
    await cluster.whole();
  }
  const ends = await Promise.allSettled([
    inflictFaults().finally(() => stop.abort()),
    ...clients.map((client) => client.work(stop.signal)),
  ]);
  for (const end of ends) if (end.status === 'rejected') throw end.reason;
  await world.history.settle();
  return world.history;
}

async function judge(aftermath: Aftermath, only: CheckName | undefined): Promise<string[]> {
  const findings = new Map<string, string[]>();
  if (!only) {
    const coverage = coverageOf(aftermath);
    console.log(`  ${coverage.map(({ what, count }) => `${what}: ${count}`).join(', ')}`);
    const scarce = coverage.filter(({ count, least }) => count < least);
    findings.set(
      'coverage',
      scarce.map(({ what, count, least }) => `Too little happened. ${what}: ${count}, of at least ${least}.`),
    );
  }
  for (const name of only ? [only] : Object.keys(CHECKS)) findings.set(name, await CHECKS[name](aftermath));

  for (const [name, violations] of findings) {
    console.log(violations.length ? `  FAIL ${name} (${violations.length})` : `  ok   ${name}`);
    for (const line of violations.slice(0, only ? 1 : 5)) console.log(`       ${line.slice(0, 800)}`);
  }
  return [...findings].filter(([, violations]) => violations.length).map(([name]) => name);
}
