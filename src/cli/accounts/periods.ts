import type { QueryOf, ResponseOf } from '../../sdk/api/types.js';
import { ACCEPT_CSV, Api } from '../api.js';
import type { TimeRange } from '../command.js';
import { facts, paragraphs, show, sums, table, write, type Output } from '../print.js';
import { DUTY_COLUMNS } from './duties.js';

type PeriodOptions = Output & TimeRange & { csv?: boolean };

type PeriodPath = '/v1/statements' | '/v1/reports/adherence';

const showing =
  <Path extends PeriodPath>(path: Path, linesOf: (answer: ResponseOf<Path>) => string[]) =>
  async (agent_id: string, options: PeriodOptions): Promise<void> => {
    const api = Api.fromEnvironment();
    const query: QueryOf<'/v1/statements'> & QueryOf<'/v1/reports/adherence'> = {
      agent_id,
      from: options.from,
      to: options.to,
    };
    if (options.csv) return write(await api.text<PeriodPath>(path, { params: { query }, headers: ACCEPT_CSV }));
    const answer = await api.json<'get', PeriodPath>('get', path, { params: { query } });
    const heading = `${answer.agent_id}, from ${answer.from ?? 'the start'} until ${answer.to ?? 'now'}`;
    show(options, answer, paragraphs([heading], linesOf(answer as ResponseOf<Path>)));
  };

export const statement = showing('/v1/statements', ({ lines, payments, totals }) =>
  paragraphs(
    table(lines, {
      DATE: ({ date }) => date,
      KIND: ({ kind }) => kind,
      QUANTITY: ({ quantity }) => quantity,
      EACH: ({ unit_amount }) => unit_amount,
      AMOUNT: (line) => sums([line]),
      INTENT: ({ intent_uid }) => intent_uid,
    }),
    [totals.length ? `Total: ${sums(totals)}` : 'No charges.'],
    table(payments, { 'PAID ON': ({ date }) => date, AMOUNT: (line) => sums([line]) }),
  ),
);

export const report = showing('/v1/reports/adherence', ({ calls, charges, duties, ...lists }) =>
  paragraphs(
    facts({
      Calls: `${calls.allowed} allowed, ${calls.denied} denied`,
      Charges: sums(charges),
      Duties: `${duties.open.length} open, ${duties.overdue.length} overdue, ${duties.met.length} met`,
      'Deadlines missed': duties.deadlines_missed,
      Integrity: lists.integrity.map(({ result, calls: count }) => `${count} ${result}`).join(', '),
      Channels: lists.trust_channels
        .map(({ channel, known, calls: count }) => `${count} ${channel} (${known})`)
        .join(', '),
    }),
    table(lists.terms, {
      'AGREED TO': ({ policy, version }) => `${policy}@${version}`,
      AT: ({ agreed_at }) => agreed_at,
      RECORD: ({ record }) => record,
    }),
    table(lists.denials, { DENIED: ({ count }) => count, CODE: ({ code }) => code, REASON: ({ reason }) => reason }),
    table(lists.limits_reached, {
      'LIMIT REACHED': ({ pointer }) => pointer,
      TIMES: ({ count }) => count,
      FIRST: ({ first_at }) => first_at,
      LAST: ({ last_at }) => last_at,
    }),
    table([...duties.overdue, ...duties.open, ...duties.met], DUTY_COLUMNS),
  ),
);
