import { type Static, Type } from '@sinclair/typebox';
import { type Posting, POSTING_KINDS } from '../../../domain/kernel/postings.js';
import { VERSION_STATUSES } from '../../../domain/kernel/versions.js';
import { Moment, Text } from '../../http/fields.js';
import { MoneyBody } from '../../http/money.dto.js';
import { Decimal, MoneySchema, Nullable, OneOf, Time } from '../../http/schemas.js';
import { DutySchema, LimitView, NoticeView } from '../decisions/decisions.dto.js';

export class PaymentBody extends MoneyBody {
  @Text(256, { description: 'A payment counts once for each reference.' }) reference!: string;
}

export const PaymentView = Type.Object({
  record: Type.Integer(),
  replayed: Type.Optional(Type.Boolean()),
  balance: MoneySchema,
});
export type PaymentView = Static<typeof PaymentView>;

export class StatementQuery {
  @Text(256) agent_id!: string;
  @Moment({ optional: true, description: 'Included.' }) from?: number;
  @Moment({ optional: true, description: 'Not included.' }) to?: number;
}

export const StatementLine = Type.Object({
  date: Type.String({ format: 'date', description: 'In UTC.' }),
  kind: OneOf(Object.keys(POSTING_KINDS) as Posting['kind'][]),
  intent_uid: Nullable(Type.String()),
  quantity: Type.Integer(),
  unit_amount: Decimal,
  amount: Type.String({ description: 'Negative for a credit.' }),
  currency: Type.String(),
  first_record: Type.Integer(),
  last_record: Type.Integer(),
});
export type StatementLine = Static<typeof StatementLine>;

export const Statement = Type.Object({
  agent_id: Type.String(),
  from: Nullable(Time),
  to: Nullable(Time),
  totals: Type.Array(MoneySchema, { description: 'The sum of the lines: charges less credits.' }),
  lines: Type.Array(StatementLine),
  payments: Type.Array(StatementLine),
});
export type Statement = Static<typeof Statement>;

export const Usage = Type.Object({
  agent_id: Type.String(),
  limits: Type.Array(
    Type.Object({
      policy: Type.String(),
      version: Type.Integer(),
      rule: Type.String(),
      target: Nullable(Type.String()),
      ...LimitView.properties,
    }),
  ),
  charges: Type.Array(MoneySchema, { description: 'All charges so far, less credits.' }),
  balances: Type.Array(MoneySchema, { description: 'What is owed: those charges, less payments.' }),
  credit_limit: Nullable(MoneySchema),
  duties: Type.Array(DutySchema),
  policies: Type.Array(
    Type.Object({
      name: Type.String(),
      version: Type.Integer(),
      digest: Type.String(),
      uri: Type.String(),
      sign_at: Type.String(),
      status: OneOf(VERSION_STATUSES),
    }),
  ),
  notices: Type.Array(NoticeView),
});
export type Usage = Static<typeof Usage>;
