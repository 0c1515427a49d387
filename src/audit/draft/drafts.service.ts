import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import type { DraftResult } from '../../core/audit/draft-replay.js';
import { publish, requirePolicy } from '../../core/authority/publish.js';
import type { Finding } from '../../core/odrl/model.js';
import { Refusal } from '../../core/refusal.js';
import { digestInUri } from '../../core/state/library.js';
import { DAY, timestamp } from '../../core/time.js';
import { Ledger } from '../../ledger/ledger.js';
import { Records, type Span } from '../../ledger/records.service.js';
import { Policies } from '../../policies/policies.service.js';
import type { Period } from '../audit.dto.js';
import { recordLines } from '../record-lines.js';
import type { ToDraft } from './messages.js';

export type DraftAnswer = DraftResult & { from: string; to: string };

const WEEK = 7 * DAY;
const MOST_AT_ONCE = 2;
/** While calls are being decided, reading for a draft rests this many times as long as it works. */
const REST = 19;

@Injectable()
export class Drafts {
  private running = 0;

  constructor(
    private readonly ledger: Ledger,
    private readonly records: Records,
    private readonly policies: Policies,
    private readonly dataSource: DataSource,
  ) {}

  async replay(
    name: string,
    draft: object,
    period: Period,
    place: (finding: Finding) => Finding,
  ): Promise<DraftAnswer> {
    const reading = await this.policies.readWithin(draft, place);
    await this.ledger.run((tx) => {
      requirePolicy(tx.state, name);
      publish(tx, name, reading, { dry_run: true });
    });
    const parents: Record<string, string> = {};
    for (const uri of reading.parents) parents[uri] = await this.policies.text(digestInUri(uri) ?? '');

    const { from, to, span } = await this.spanOf(period);
    if (this.running >= MOST_AT_ONCE) {
      throw new Refusal('unavailable', 'Other drafts are being replayed. Try again when one is done.', {
        retry_after: 5,
      });
    }
    this.running++;
    const result = await this.inProcess({ step: 'begin', name, text: reading.text, parents, ...span }).finally(
      () => this.running--,
    );
    return { from: timestamp(from), to: timestamp(to), ...result };
  }

  private async spanOf(period: Period): Promise<{ from: number; to: number; span: Span }> {
    const { to = Date.now() + 1, from = to - WEEK } = period;
    const span = await this.records.spanOf({ from, to });
    const prunedBefore = await this.records.prunedBefore();
    if (span.start >= prunedBefore) return { from, to, span };
    const { time } = await this.records.rowAt(prunedBefore);
    if (period.from !== undefined || span.end < prunedBefore) {
      throw Refusal.at(
        '/from',
        `Decisions before ${timestamp(time)} were pruned, and cannot be replayed here.`,
        'pruned',
      );
    }
    return { from: time, to, span: { start: prunedBefore, end: span.end } };
  }

  private async inProcess(begin: ToDraft & { step: 'begin' }): Promise<DraftResult> {
    const child = fork(new URL('draft-process.js', import.meta.url), {
      serialization: 'advanced',
      execArgv: [],
      env: {},
    });
    const ended = once(child, 'exit').then(() => Promise.reject(new Error("A draft's process ended early.")));
    const send = async (message: ToDraft): Promise<DraftResult> => {
      child.send(message);
      const [{ result }] = (await Promise.race([once(child, 'message'), ended])) as [{ result: DraftResult }];
      return result;
    };
    const feed = async (step: 'outcomes' | 'records', start: number, only?: string): Promise<void> => {
      let [began, commits] = [performance.now(), this.ledger.commits];
      for await (const lines of recordLines(this.dataSource, { start, end: begin.end, form: 'effects', only })) {
        const worked = performance.now() - began;
        await send({ step, lines });
        if (this.ledger.commits > commits) await setTimeout(Math.min(worked * REST, 1000));
        [began, commits] = [performance.now(), this.ledger.commits];
      }
    };
    try {
      await send(begin);
      await feed('outcomes', begin.start, "kind = 'outcome'");
      await feed('records', 0);
      return await send({ step: 'end' });
    } finally {
      child.kill();
    }
  }
}
