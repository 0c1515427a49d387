import { fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import type { DraftResult } from '../../../../domain/audit/draft-replay.js';
import { requirePolicy } from '../../../../domain/policies/policy.js';
import { Refusal } from '../../../../lib/refusal.js';
import { digestInUri } from '../../../../domain/kernel/ids.js';
import { DAY, timestamp } from '../../../../lib/time.js';
import { Ledger } from '../../../../store/ledger/ledger.js';
import { PolicyDocuments } from '../../../ledger/policy-documents.js';
import { Records, type IndexRange } from '../../../ledger/records.service.js';
import type { Sender } from '../../../../platform/fairness/sender.js';
import { checked } from '../../../http/valid.pipe.js';
import { type TaskRunner, Workers } from '../../../../platform/workers/workers.js';
import type { Continuity } from '../../../../domain/policies/continuity/continuity.js';
import { CarryOver } from '../../policies/carry-over.service.js';
import { catalogAsJson } from '../../policies/catalog-copy.js';
import { Policies } from '../../policies/policies.service.js';
import { Period } from '../audit.dto.js';
import { recordLines } from '../../../../store/ledger/record-lines.js';
import type * as tasks from './draft.tasks.js';
import type { ToDraft } from './messages.js';

export type DraftAnswer = DraftResult &
  Pick<Continuity, 'carried_over' | 'starts_afresh'> & { from: string; to: string };

const WEEK = 7 * DAY;
const MOST_AT_ONCE = 2;
/** While calls are being decided, reading for a draft rests this many times as long as it works. */
const REST = 19;

@Injectable()
export class Drafts {
  private running = 0;
  private readonly inWorker: TaskRunner<typeof tasks>;

  constructor(
    private readonly ledger: Ledger,
    private readonly records: Records,
    private readonly policies: Policies,
    private readonly carryOver: CarryOver,
    private readonly documents: PolicyDocuments,
    private readonly dataSource: DataSource,
    workers: Workers,
  ) {
    this.inWorker = workers.tasksIn(new URL('draft.tasks.js', import.meta.url), 'drafts');
  }

  /** `body` is the request's. */
  async replay(name: string, body: string, sender: Sender): Promise<DraftAnswer> {
    const catalog = await this.ledger.read(({ state }) => {
      requirePolicy(state, name);
      return catalogAsJson(state);
    });
    const draft = await this.inWorker(sender, 'readDraft', { name, body, catalog }, this.policies.host);
    const { text, parents: uris, continuity, reset, ...period } = draft;
    const { lineage, doubts, ...told } = continuity;
    const questions = reset ? [] : await this.carryOver.questionsAbout(name, doubts, false);
    if (questions.length) throw Refusal.listing('conflict', questions);
    const parents: Record<string, string> = {};
    for (const uri of uris) parents[uri] = (await this.documents.textOf(digestInUri(uri) ?? '')) ?? '';
    const { from, to, span } = await this.spanOf(checked(Period, period));
    if (this.running >= MOST_AT_ONCE) {
      throw new Refusal(
        'unavailable',
        `${MOST_AT_ONCE} drafts are being replayed, which is the limit. Try again when one is done.`,
        {
          retry_after: 5,
        },
      );
    }
    this.running++;
    const result = await this.inProcess({ step: 'begin', name, text, lineage, parents, ...span }).finally(
      () => this.running--,
    );
    return { from: timestamp(from), to: timestamp(to), ...told, ...result };
  }

  private async spanOf(period: Period): Promise<{ from: number; to: number; span: IndexRange }> {
    const { to = Date.now() + 1, from = to - WEEK } = period;
    const span = await this.records.spanOf({ from, to });
    const prunedBefore = await this.records.prunedBefore();
    if (span.start >= prunedBefore) return { from, to, span };
    const time = await this.records.timeOf(prunedBefore);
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
