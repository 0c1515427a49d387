import { setTimeout } from 'node:timers/promises';
import type { Authority } from '../support/authority.js';
import { Postgres } from '../support/postgres.js';
import { killAll, startReplicas } from '../support/replicas.js';
import { makeStore } from '../support/store.js';
import { eventually } from '../support/time.js';
import type { Random } from './random.js';

export const FAULTS = ['kill', 'drain', 'freeze', 'crash'] as const;
export type Fault = (typeof FAULTS)[number];

/** How many seconds a replica has to drain, or to write again once the database is back. */
const PATIENCE = 30;
/** Starting is slow on a busy machine, and begins again if the database crashes meanwhile. */
const START_PATIENCE = 120;

/** Replicas on a PostgreSQL of their own, and what can be done to them. */
export class Cluster {
  readonly inflicted: Fault[] = [];
  /** Each time that a replica ended by itself, or did not drain or recover. */
  readonly lapses: string[] = [];
  replicas: Authority[] = [];
  /** The replicas that are out of service, each until its promise settles. */
  private readonly away = new Map<Authority, Promise<unknown>>();
  private postgres: Postgres;
  private store;

  async start(count: number): Promise<void> {
    this.postgres = await Postgres.start();
    this.store = await makeStore(this.postgres.url);
    this.replicas = await startReplicas(this.store, Array(count).fill({}));
    for (const replica of this.replicas) this.watch(replica);
  }

  /** What a load balancer would use. A frozen replica stays in, as nothing announces a freeze. */
  get serving(): Authority[] {
    return this.replicas.filter((replica) => !this.away.has(replica));
  }

  async inflict(fault: Fault, random: Random): Promise<void> {
    if (fault === 'crash') await this.crash(random.between(0, 800));
    else {
      if (this.serving.length < 2) await Promise.race(this.away.values());
      const replica = random.pick(this.serving);
      if (fault === 'freeze') await freeze(replica, random.between(300, 4000));
      else this.replace(replica, fault === 'kill' ? 'SIGKILL' : 'SIGTERM');
    }
    this.inflicted.push(fault);
  }

  async whole(): Promise<void> {
    await Promise.all(this.away.values());
  }

  async remove(): Promise<void> {
    await this.whole();
    await killAll(this.replicas);
    await this.store?.remove().catch(() => undefined);
    await this.postgres?.remove();
  }

  private async crash(downtime: number): Promise<void> {
    const survivors = this.serving;
    await this.postgres.crash();
    await setTimeout(downtime);
    await this.postgres.launch();
    const write = (replica) => replica.admin('POST', '/v1/api-keys', { name: 'Recovery', role: 'auditor' });
    for (const replica of survivors) {
      const wrote = await eventually(async () => (await write(replica).catch(() => undefined))?.body.key, PATIENCE);
      if (!wrote) this.lapses.push(`${replica.url} did not write again after the database came back.`);
    }
  }

  /** Ends a replica and, as a supervisor would, starts it until it stays up: it refuses to while the database is away. */
  private replace(replica: Authority, signal: 'SIGKILL' | 'SIGTERM'): void {
    const work = async (): Promise<void> => {
      const end = await eventually(() => replica.halt(signal), PATIENCE);
      if (signal === 'SIGTERM' && end?.code !== 0)
        this.lapses.push(`${replica.url} did not drain: ${lastWords(replica)}`);
      await replica.halt('SIGKILL');
      const launched = () =>
        replica.launch().then(
          () => true,
          () => false,
        );
      if (await eventually(launched, START_PATIENCE)) this.watch(replica);
      else this.lapses.push(`${replica.url} did not start again: ${lastWords(replica)}`);
    };
    this.away.set(
      replica,
      work().finally(() => this.away.delete(replica)),
    );
  }

  private watch(replica: Authority): void {
    void replica.process.ended.then(() => {
      if (!this.away.has(replica)) this.lapses.push(`${replica.url} ended by itself: ${lastWords(replica)}`);
    });
  }
}

async function freeze({ process: { child } }: Authority, milliseconds: number): Promise<void> {
  child.kill('SIGSTOP');
  await setTimeout(milliseconds);
  child.kill('SIGCONT');
}

const lastWords = (replica: Authority): string => replica.process.output.stderr.slice(-600);
