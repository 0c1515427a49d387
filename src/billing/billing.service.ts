import { Injectable } from '@nestjs/common';
import { DataSource } from 'typeorm';
import { requireAgent } from '../core/authority/agents.js';
import { recordPayment } from '../core/authority/payments.js';
import type { Money } from '../core/decision/call.js';
import { add, times } from '../core/money.js';
import { balanceOf } from '../core/state/apply-usage.js';
import { readMovements } from '../core/state/movements.js';
import { DAY, timestamp, timestampOrNull } from '../core/time.js';
import { Ledger } from '../ledger/ledger.js';
import { Records } from '../ledger/records.service.js';
import type { PaymentBody, PaymentView, Statement, StatementLine, StatementQuery } from './billing.dto.js';

interface Alike {
  day: number;
  intent_uid: string | null;
  money: string;
  quantity: number;
  first_record: number;
  last_record: number;
}

// The database only counts records that are alike; the sums are made here, in decimals.
const ALIKE = `
  SELECT time / ${DAY} AS day, intent_uid, money, count(*) AS quantity, min(index) AS first_record, max(index) AS last_record
  FROM records WHERE agent_id = $1 AND index >= $2 AND index < $3 AND money IS NOT NULL
  GROUP BY day, intent_uid, money ORDER BY first_record`;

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
      balance: { amount: balanceOf(tx.state, agentId, currency).owed, currency },
    }));
  }

  async statement(query: StatementQuery): Promise<Statement> {
    const { agent_id, from = null, to = null } = query;
    await this.ledger.read(({ state }) => requireAgent(state, agent_id));
    const { start, end } = await this.records.spanOf(query);
    const all = (await this.dataSource.query<Alike[]>(ALIKE, [agent_id, start, end])).flatMap(linesOf);
    const lines = all.filter(({ kind }) => kind !== 'payment');
    const payments = all.filter(({ kind }) => kind === 'payment');
    return { agent_id, from: timestampOrNull(from), to: timestampOrNull(to), totals: totalsOf(lines), lines, payments };
  }
}

function linesOf({ day, intent_uid, money, quantity, first_record, last_record }: Alike): StatementLine[] {
  return readMovements(money).map(({ kind, amount, currency }) => ({
    date: timestamp(day * DAY).slice(0, 10),
    kind,
    intent_uid,
    quantity,
    unit_amount: amount,
    amount: times(amount, kind === 'credit' ? -quantity : quantity),
    currency,
    first_record,
    last_record,
  }));
}

export function totalsOf(amounts: readonly Money[]): Money[] {
  const totals = new Map<string, string>();
  for (const { amount, currency } of amounts) totals.set(currency, add(totals.get(currency) ?? '0', amount));
  return [...totals].sort().map(([currency, amount]) => ({ currency, amount }));
}
