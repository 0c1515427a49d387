import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { requireAgent } from '../../../domain/agents/agent.js';
import { recordPayment } from '../../../domain/billing/payment.js';
import { effectOf, isBilled, type Posting, readPostings } from '../../../domain/kernel/postings.js';
import { add, type Money, times } from '../../../lib/money.js';
import { Refusal } from '../../../lib/refusal.js';
import { finish, mapInSteps, type Steps } from '../../../lib/steps.js';
import { DAY, timestamp, timestampOrNull } from '../../../lib/time.js';
import { inTurns } from '../../../platform/fairness/turns.js';
import { Ledger } from '../../../store/ledger/ledger.js';
import { type IndexRange, Records } from '../../ledger/records.service.js';
import type { PaymentBody, PaymentView, Statement, StatementLine, StatementQuery } from './billing.dto.js';

interface Alike {
  day: number;
  intent_uid: string | null;
  money: string;
  quantity: number;
  first_record: number;
  last_record: number;
}

/** Of a statement or a report. */
export const MOST_LINES = 100_000;

export const tooManyLines = (): Refusal =>
  new Refusal(
    'too_large',
    `The period has more than ${MOST_LINES} lines, which is the limit. Ask for it in parts, with \`from\` and \`to\`.`,
  );

// The database only counts records that are alike; the sums are made here, in decimals.
const ALIKE = `
  SELECT time / ${DAY} AS day, intent_uid, money, count(*) AS quantity, min(index) AS first_record, max(index) AS last_record
  FROM records WHERE agent_id = $1 AND index >= $2 AND index < $3 AND money IS NOT NULL
  GROUP BY day, intent_uid, money ORDER BY first_record LIMIT ${MOST_LINES + 1}`;

const POSTINGS = `
  SELECT money, count(*) AS quantity FROM records
  WHERE agent_id = $1 AND index >= $2 AND index < $3 AND money IS NOT NULL GROUP BY money`;

@Injectable()
export class Billing {
  constructor(
    private readonly ledger: Ledger,
    private readonly records: Records,
    private readonly dataSource: DataSource,
  ) {}

  pay(agentId: string, payment: PaymentBody, by: string): Promise<PaymentView> {
    const { currency } = payment;
    return this.ledger.run((tx) => ({
      ...recordPayment(tx, agentId, payment, by),
      balance: { amount: tx.state.balanceOf(agentId, currency).owed, currency },
    }));
  }

  async statement(query: StatementQuery): Promise<Statement> {
    const { agent_id, from = null, to = null } = query;
    await this.ledger.read(({ state }) => requireAgent(state, agent_id));
    const { start, end } = await this.records.spanOf(query);
    const alike = await this.dataSource.query<Alike[]>(ALIKE, [agent_id, start, end]);
    if (alike.length > MOST_LINES) throw tooManyLines();
    const all = (await inTurns(mapInSteps(alike, linesOf))).flat();
    const lines = all.filter(isBilled);
    const payments = all.filter((line) => !isBilled(line));
    return {
      agent_id,
      from: timestampOrNull(from),
      to: timestampOrNull(to),
      totals: await inTurns(totalsInSteps(lines)),
      lines,
      payments,
    };
  }

  /** A statement's totals without its lines, however many those would be. */
  async totals(agentId: string, { start, end }: IndexRange): Promise<Money[]> {
    const rows = await this.dataSource.query<Pick<Alike, 'money' | 'quantity'>[]>(POSTINGS, [agentId, start, end]);
    const amounts = await inTurns(
      mapInSteps(rows, ({ money, quantity }) =>
        readPostings(money)
          .filter(isBilled)
          .map((posting) => ({ ...posting, amount: amountOf(posting, quantity) })),
      ),
    );
    return inTurns(totalsInSteps(amounts.flat()));
  }
}

function linesOf({ day, intent_uid, money, quantity, first_record, last_record }: Alike): StatementLine[] {
  return readPostings(money).map(({ kind, amount, currency }) => ({
    date: timestamp(day * DAY).slice(0, 10),
    kind,
    intent_uid,
    quantity,
    unit_amount: amount,
    amount: amountOf({ kind, amount, currency }, quantity),
    currency,
    first_record,
    last_record,
  }));
}

/** A payment is listed apart from the bill, as what was paid. */
const amountOf = (posting: Posting, quantity: number): string =>
  isBilled(posting) ? effectOf(posting, quantity) : times(posting.amount, quantity);

export const totalsOf = (amounts: readonly Money[]): Money[] => finish(totalsInSteps(amounts));

function* totalsInSteps(amounts: readonly Money[]): Steps<Money[]> {
  const totals = new Map<string, string>();
  for (const { amount, currency } of amounts) {
    totals.set(currency, add(totals.get(currency) ?? '0', amount));
    yield;
  }
  return [...totals].sort().map(([currency, amount]) => ({ currency, amount }));
}
