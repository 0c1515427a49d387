import { Random } from '../chaos/random.js';

interface Paused {
  process: Process;
  isReady: () => boolean;
  resume: () => void;
}

/** Something that runs beside others. Once it is dead, it is never resumed. */
export interface Process {
  dead: boolean;
  /** Its clock less the database's. */
  skew: number;
}

/** Runs one process at a time, from one pause to the next, in an order that follows from the seed alone. */
export class Scheduler {
  now = Date.parse('2030-01-16T10:00:00Z');
  readonly random: Random;
  private paused: Paused[] = [];

  constructor(
    seed: string,
    private readonly coverage: Map<string, number>,
  ) {
    this.random = new Random(seed, 'model');
  }

  /** Notes that a fault or a path happened. */
  saw(event: string): void {
    this.coverage.set(event, (this.coverage.get(event) ?? 0) + 1);
  }

  pause(process: Process, isReady = () => true): Promise<void> {
    return new Promise((resume) => this.paused.push({ process, isReady, resume }));
  }

  sleep(process: Process, milliseconds: number): Promise<void> {
    const end = this.now + milliseconds;
    return this.pause(process, () => this.now >= end);
  }

  async step(): Promise<void> {
    this.now += Math.floor(this.random.between(0, 12));
    const next = this.random.pick(this.paused.filter(({ process, isReady }) => !process.dead && isReady()));
    this.paused = this.paused.filter((paused) => paused !== next && !paused.process.dead);
    if (!next) this.now += 50;
    next?.resume();
    // A process waits for nothing but this scheduler, so it has paused again once its promises have run.
    await new Promise(setImmediate);
  }
}
