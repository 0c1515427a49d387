import type { AdherenceReport } from './audit.dto.js';

export const REPORT_COLUMNS = ['agent_id', 'section', 'item', 'detail', 'value', 'time'];

/** A report as one table, with a row for each figure. */
export function reportRows(report: AdherenceReport): object[] {
  const { agent_id, calls, duties } = report;
  const rows = [
    ...(['from', 'to'] as const).map((item) => ({ section: 'period', item, time: report[item] })),
    ...report.terms.map(({ policy, version, digest, agreed_at }) => ({
      section: 'terms',
      item: policy,
      detail: digest,
      value: version,
      time: agreed_at,
    })),
    ...Object.entries(calls).map(([item, value]) => ({ section: 'calls', item, value })),
    ...report.denials.map(({ code, reason, count }) => ({
      section: 'denials',
      item: code,
      detail: reason,
      value: count,
    })),
    ...report.limits_reached.map(({ code, pointer, count, first_at }) => ({
      section: 'limits_reached',
      item: code,
      detail: pointer,
      value: count,
      time: first_at,
    })),
    ...report.charges.map(({ currency, amount }) => ({ section: 'charges', item: currency, value: amount })),
    ...(['open', 'overdue', 'met'] as const).flatMap((state) =>
      duties[state].map((duty) => ({
        section: `duties_${state}`,
        item: duty.action,
        detail: duty.id,
        value: duty.evidence,
        time: duty.fulfilled_at ?? duty.due_at,
      })),
    ),
    { section: 'duties', item: 'deadlines_missed', value: duties.deadlines_missed },
    ...report.integrity.map(({ result, calls: value }) => ({ section: 'integrity', item: result, value })),
    ...report.trust_channels.map(({ channel, known, calls: value }) => ({
      section: 'trust_channels',
      item: channel,
      detail: known,
      value,
    })),
  ];
  return rows.map((row) => ({ agent_id, ...row }));
}
