import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { versionId } from '../../../domain/kernel/ids.js';
import type { Continuity } from '../../../domain/policies/continuity/continuity.js';
import { Refusal } from '../../../lib/refusal.js';
import { STANDING_AGREEMENTS } from '../../../store/ledger/grants-sql.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import type { HistoryHost } from './history.js';

// A row that has lapsed may have been started again by a record whose totals are still to be written.
const COUNTERS_IN_USE = `
  SELECT DISTINCT id FROM usage_counters
  WHERE id = ANY($1) AND (until IS NULL OR until > $2 OR (SELECT flushed < size FROM tree_head))`;

const IS_SIGNED = `SELECT 1 FROM ${STANDING_AGREEMENTS} a WHERE policy = $1 LIMIT 1`;

const MOST_QUESTIONS = 20;

const HOW_TO_ANSWER =
  'Give the earlier rule or fee a uid in a version that changes nothing else, then keep that uid on the one that goes on. ' +
  'Or publish with reset=true, which starts these afresh.';

/** The part of carrying counts and fees over that needs the server's state. */
@Injectable()
export class CarryOver {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  readonly findVersion: HistoryHost['findVersion'] = ({ name, number }) =>
    this.ledger.read(({ state }) =>
      state.versions.get(versionId(name, number ?? state.policies.of().get(name)?.version ?? 0)),
    );

  /** Refuses with the questions that matter. With notice, what is unused today may be used before the change. */
  async ask(name: string, questions: Continuity['questions'], givesNotice: boolean): Promise<void> {
    if (!questions.length) return;
    const ids = questions.flatMap(({ counterIds }) => counterIds);
    const rows = await this.dataSource.query<{ id: string }[]>(COUNTERS_IN_USE, [ids, Date.now()]);
    const used = new Set(rows.map(({ id }) => id));
    const mayBeUsed = givesNotice && (await this.dataSource.query<unknown[]>(IS_SIGNED, [name])).length > 0;
    const errors = questions
      .filter(({ counterIds }) => mayBeUsed || counterIds.some((id) => used.has(id)))
      .slice(0, MOST_QUESTIONS)
      .map(({ pointer, message }) => ({ pointer, message, hint: HOW_TO_ANSWER }));
    if (errors.length) throw Refusal.listing('conflict', errors);
  }
}
