import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Backend } from './backend.js';
import type { Engine } from './engine.js';

type Done = (error?: Error | null) => void;

/** What `pg` takes for a network socket. It relies on `pg` writing whole protocol messages. */
export class EngineSocket extends Duplex {
  private backend!: Backend;

  constructor(private readonly engine: Engine) {
    super({ allowHalfOpen: false });
  }

  connect(): void {
    this.engine.connect().then(
      (backend) => {
        this.backend = backend;
        this.emit('connect');
      },
      (error: unknown) => this.destroy(error as Error),
    );
  }

  override _writev(writes: { chunk: Buffer }[], done: Done): void {
    this.answer(writes.map(({ chunk }) => chunk)).then(() => done(), done);
  }

  override _final(done: Done): void {
    this.push(null);
    done();
  }

  override _read(): void {
    // Answers are pushed as they are made.
  }

  setNoDelay(): void {
    // There is no network to tune.
  }

  ref(): void {
    // There is no handle that could keep the process alive.
  }

  private async answer(messages: Buffer[]): Promise<void> {
    // The engine never waits, so without this a run of queries would starve timers and requests.
    await nextTurn();
    const answers: Buffer[] = [];
    for (const message of messages) {
      if (this.destroyed) return;
      answers.push(await this.backend.exchange(message));
    }
    this.push(Buffer.concat(answers));
  }
}
