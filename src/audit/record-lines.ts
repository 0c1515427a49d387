import type { DataSource } from 'typeorm';

const BATCH_RECORDS = 2000;
const BATCH_BYTES = 2_000_000;

/** SQL for the line that stands for a pruned record. */
const PRUNED_AS = {
  /** As an export has it. */
  stub: `'{"index":' || index || ',"pruned":"' || encode(leaf, 'base64') || '"}'`,
  /** What is left of it, as JSON. */
  remains: `json_build_object('pruned', true, 'index', index, 'agent_id', agent_id, 'money', money)::text`,
};

export interface Selection {
  start: number;
  end: number;
  pruned: keyof typeof PRUNED_AS;
  /** SQL that narrows the records. */
  only?: string;
}

/** Records as texts of whole lines, each of bounded size. No connection is held between two of them. */
export async function* recordLines(
  dataSource: DataSource,
  { start, end, pruned, only = 'true' }: Selection,
): AsyncGenerator<string> {
  const query = `
    SELECT string_agg(coalesce(body, ${PRUNED_AS[pruned]}), E'\\n' ORDER BY index) AS lines, max(index) AS last FROM (
      SELECT *, sum(octet_length(body)) OVER (ORDER BY index ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
      FROM (SELECT * FROM records WHERE index >= $1 AND index < $2 AND ${only} ORDER BY index LIMIT ${BATCH_RECORDS}) batch
    ) sized WHERE coalesce(before, 0) < ${BATCH_BYTES}`;
  for (let next = start; next < end;) {
    const [{ lines, last }] = await dataSource.query<[{ lines: string | null; last: number }]>(query, [next, end]);
    if (lines === null) return;
    yield `${lines}\n`;
    next = last + 1;
  }
}
