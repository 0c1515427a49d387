import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';

import type { Continuity } from '../../../domain/policies/continuity/continuity.js';
import { latestOf } from '../../../domain/policies/policy.js';
import type { Finding } from '../../../lib/odrl/model.js';
import { STANDING_AGREEMENTS } from '../../../store/ledger/grants-sql.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import type { HistoryHost } from './history.js';

// A row that has lapsed may have been started again by a record whose totals are still to be written.
const COUNTERS_IN_USE = `
  SELECT DISTINCT id FROM usage_counters c
  WHERE id = ANY($1) AND (until IS NULL OR until > $2 OR EXISTS (
    SELECT FROM records WHERE agent_id = c.agent_id AND index >= (SELECT flushed FROM tree_head) AND strpos(body, c.id) > 0))`;

const IS_SIGNED = `SELECT 1 FROM ${STANDING_AGREEMENTS} a WHERE policy = $1 LIMIT 1`;

const MOST_QUESTIONS = 20;

const HOW_TO_ANSWER =
  'Give the earlier rule or fee a uid in a version that changes nothing else, then keep that uid on the one that goes on. ' +
  'Or publish with ?reset=true (--reset), which starts these afresh.';

/** The part of carrying counts and fees over that needs the server's state. */
@Injectable()
export class CarryOver {
  constructor(
    private readonly ledger: Ledger,
    private readonly dataSource: DataSource,
  ) {}

  readonly findLatest: HistoryHost['findLatest'] = (name) => this.ledger.read((view) => latestOf(view, name));

  readonly findVersion: HistoryHost['findVersion'] = (id) =>
    this.ledger.read(({ state }) => state.versions.require(id));

  /** The doubts that matter. What is unused today may yet be used under the old terms: during a notice, or with a live token. */
  async questionsAbout(name: string, doubts: Continuity['doubts'], givesNotice: boolean): Promise<Finding[]> {
    if (!doubts.length) return [];
    const ids = doubts.flatMap(({ counterIds }) => counterIds);
    const rows = await this.dataSource.query<{ id: string }[]>(COUNTERS_IN_USE, [ids, Date.now()]);
    const used = new Set(rows.map(({ id }) => id));
    const isSigned = (await this.dataSource.query<unknown[]>(IS_SIGNED, [name])).length > 0;
    const mayBeUsed = { fee: givesNotice || isSigned, allowance: givesNotice, rate: false };
    return doubts
      .filter(({ counterIds, about }) => mayBeUsed[about] || counterIds.some((id) => used.has(id)))
      .slice(0, MOST_QUESTIONS)
      .map(({ pointer, message }) => ({ pointer, message, hint: HOW_TO_ANSWER }));
  }
}
