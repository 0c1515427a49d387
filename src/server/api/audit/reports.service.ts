import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { requireAgent } from '../../../domain/agents/agent.js';
import { markerOf } from '../../../domain/kernel/record-text.js';
import { REFUSAL_BY_CODE, REFUSALS, type UimCode } from '../../../lib/refusal.js';
import { mapInSteps } from '../../../lib/steps.js';
import { timestamp, timestampOrNull } from '../../../lib/time.js';
import { inTurns } from '../../../platform/fairness/turns.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { type IndexRange, Records } from '../../ledger/records.service.js';
import type { StatementQuery } from '../billing/billing.dto.js';
import { Billing } from '../billing/billing.service.js';
import type { AdherenceReport } from './audit.dto.js';
import { type DutyChange, DutyHistory } from './duty-history.js';

const CHANGES_AT_ONCE = 500;

const OF_AGENT = 'agent_id = $1 AND index >= $2 AND index < $3';
const LIMIT_CODES = [REFUSALS.rate_limited, REFUSALS.quota_exhausted, REFUSALS.credit_exhausted].map(
  ({ uim }) => `'${uim}'`,
);

const CALLS = `SELECT code, trust, count(*) FROM records WHERE ${OF_AGENT} AND kind = 'decision' GROUP BY code, trust`;

const TALLIED = `
  SELECT key AS code, NULL AS trust, sum(value::bigint)::bigint AS count
  FROM records, json_each_text(body::json -> 'denials') WHERE ${OF_AGENT} AND kind = 'tally' GROUP BY key`;

const LIMITS = `
  SELECT code, body::json #>> '{reasons,0,pointer}' AS pointer, count(*), min(time) AS first, max(time) AS last
  FROM records WHERE ${OF_AGENT} AND code IN (${LIMIT_CODES.join()}) GROUP BY 1, 2 ORDER BY first`;

const TERMS = `
  SELECT index AS record, time, signed.* FROM records,
    json_to_record(body::json) AS signed (policy text, version bigint, digest text, key_thumbprint text)
  WHERE ${OF_AGENT} AND kind = 'agreement' ORDER BY index`;

const DUTY_CHANGES = `
  SELECT index, body::json -> 'changed_duties' AS duties
  FROM records WHERE ${OF_AGENT} AND strpos(body, '${markerOf('changed_duties')}') > 0 ORDER BY index LIMIT ${CHANGES_AT_ONCE}`;

interface Calls {
  code: UimCode | null;
  trust: string | null;
  count: number;
}

/** How one agent kept to its terms in a period, from its records. */
@Injectable()
export class Reports {
  constructor(
    private readonly ledger: Ledger,
    private readonly billing: Billing,
    private readonly records: Records,
    private readonly dataSource: DataSource,
  ) {}

  async adherence(query: StatementQuery): Promise<AdherenceReport> {
    const { agent_id, from = null, to = null } = query;
    await this.ledger.read(({ state }) => requireAgent(state, agent_id));
    const span = await this.records.spanOf(query);
    const sofar = { start: 0, end: span.end };
    const select = <Row>(sql: string, { start, end }: IndexRange): Promise<Row[]> =>
      this.dataSource.query(sql, [agent_id, start, end]);

    const calls = [...(await select<Calls>(CALLS, span)), ...(await select<Calls>(TALLIED, span))];
    const terms = await select<Omit<AdherenceReport['terms'][number], 'agreed_at'> & { time: number }>(TERMS, sofar);
    const limits = await select<{ code: string; pointer: string | null; count: number; first: number; last: number }>(
      LIMITS,
      span,
    );
    const history = new DutyHistory(span.start);
    for (let start: number | undefined = 0; start !== undefined;) {
      const changes: DutyChange[] = await select<DutyChange>(DUTY_CHANGES, { ...sofar, start });
      await inTurns(mapInSteps(changes, (change) => history.add(change)));
      const last = changes[CHANGES_AT_ONCE - 1];
      start = last && last.index + 1;
    }
    const denials = sumBy(calls, ({ code }) => (code ? [code] : []));
    const denied = denials.reduce((sum, [, count]) => sum + count, 0);
    const tagged = sumBy(calls, ({ trust }) => trust?.split(',') ?? []).map(([tag, count]) => {
      const [known = '', channel = ''] = tag.split(':');
      return { channel, known, calls: count };
    });
    return {
      agent_id,
      from: timestampOrNull(from),
      to: timestampOrNull(to),
      terms: terms.map(({ time, ...agreement }) => ({ ...agreement, agreed_at: timestamp(time) })),
      calls: { allowed: calls.reduce((sum, { count }) => sum + count, 0) - denied, denied },
      denials: denials.map(([code, count]) => ({ code, reason: REFUSALS[REFUSAL_BY_CODE[code]].title, count })),
      limits_reached: limits.map(({ first, last, ...limit }) => ({
        ...limit,
        first_at: timestamp(first),
        last_at: timestamp(last),
      })),
      charges: await this.billing.totals(agent_id, span),
      duties: await inTurns(history.asOf(Math.min(to ?? Infinity, Date.now()))),
      trust_channels: tagged.filter(({ known }) => known !== 'integrity') as AdherenceReport['trust_channels'],
      integrity: tagged
        .filter(({ known }) => known === 'integrity')
        .map(({ channel, calls }) => ({ result: channel, calls })),
    };
  }
}

function sumBy<Key extends string>(calls: Calls[], keysOf: (calls: Calls) => Key[]): [Key, number][] {
  const sums = new Map<Key, number>();
  for (const row of calls) for (const key of keysOf(row)) sums.set(key, (sums.get(key) ?? 0) + row.count);
  return [...sums].sort(([, a], [, b]) => b - a);
}
