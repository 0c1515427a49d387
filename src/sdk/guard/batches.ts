import type { Answer } from '../../domain/decisions/authorize.js';
import type { BatchAnswer } from '../../domain/decisions/batch.js';
import { failureOf } from './unreachable.js';

/** Of the calls' JSON. A batch this long is within each limit of the server, whatever it holds. */
const MOST_CHARACTERS = 100_000;

interface Waiting extends PromiseWithResolvers<Answer> {
  text: string;
}

/** Sends calls together when they arrive together. None waits for more to come, or for an earlier batch. */
export class Batches {
  private waiting: Waiting[] = [];
  private characters = 0;

  constructor(private readonly post: (path: string, json: string) => Promise<unknown>) {}

  /** `text` is a body of `/v1/authorize`. */
  send(text: string): Promise<Answer> {
    if (this.characters + text.length > MOST_CHARACTERS) this.flush();
    if (!this.waiting.length) setImmediate(() => this.flush());
    const call = { text, ...Promise.withResolvers<Answer>() };
    this.waiting.push(call);
    this.characters += text.length;
    return call.promise;
  }

  private flush(): void {
    const calls = this.waiting;
    [this.waiting, this.characters] = [[], 0];
    if (!calls.length) return;
    this.answersTo(calls.map(({ text }) => text)).then(
      (answers) => calls.forEach((call, place) => settle(call, answers[place])),
      (error: unknown) => calls.forEach(({ reject }) => reject(error)),
    );
  }

  private async answersTo(texts: string[]): Promise<BatchAnswer[]> {
    if (texts.length === 1) return [(await this.post('/v1/authorize', texts.join())) as Answer];
    const { answers } = (await this.post('/v1/authorize/batch', `{"calls":[${texts.join()}]}`)) as {
      answers: BatchAnswer[];
    };
    return [...answers];
  }
}

function settle({ resolve, reject }: Waiting, answer: BatchAnswer | undefined): void {
  if (answer && !answer.error) resolve(answer);
  else reject(failureOf('A call in a batch was', answer?.error?.status ?? 500, answer?.error?.detail ?? 'nothing'));
}
