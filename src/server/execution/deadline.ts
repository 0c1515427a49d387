/** A time limit for a backend. Its clock stops while the backend is kept waiting by us. */
export class BackendDeadline {
  private readonly controller = new AbortController();
  readonly signal: AbortSignal = this.controller.signal;
  private startedAt = performance.now();
  private timer: NodeJS.Timeout;

  /** In milliseconds, as is `elapsed`. */
  constructor(private readonly limit: number) {
    this.timer = this.startTimer();
  }

  get elapsed(): number {
    return Math.ceil(performance.now() - this.startedAt);
  }

  async pausedDuring<Result>(wait: () => Promise<Result>): Promise<Result> {
    const pausedAt = performance.now();
    this.cancel();
    const result = await wait();
    this.startedAt += performance.now() - pausedAt;
    this.timer = this.startTimer();
    return result;
  }

  cancel(): void {
    clearTimeout(this.timer);
  }

  private startTimer(): NodeJS.Timeout {
    return setTimeout(() => this.controller.abort(), Math.max(0, this.limit - this.elapsed));
  }
}
