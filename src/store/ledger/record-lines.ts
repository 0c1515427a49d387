import type { DataSource } from 'typeorm';
import { markerOf } from '../../domain/kernel/record-text.js';

const BATCH_RECORDS = 2000;
const BATCH_BYTES = 2_000_000;

/**
 * An agreement ends with its signature, which holds the whole policy. All that comes before is far shorter than this.
 */
const UNSIGNED = `split_part(left(body, 20000), '${markerOf('signature')}', 1) || '}'`;

/** SQL for a record's line, and for about how long that is, which must not take reading the body. */
const FORMS = {
  /** The exact bytes, or a pruned record's hash. */
  export: {
    line: `coalesce(body, '{"index":' || index || ',"pruned":"' || encode(leaf, 'base64') || '"}')`,
    bytes: 'octet_length(body)',
  },
  /** Enough to rebuild the state: agreements without their signatures, and the money of a pruned record. */
  effects: {
    line: `coalesce(CASE kind WHEN 'agreement' THEN ${UNSIGNED} ELSE body END,
      json_build_object('pruned', true, 'index', index, 'agent_id', agent_id, 'money', money)::text)`,
    bytes: `CASE kind WHEN 'agreement' THEN 1000 ELSE octet_length(body) END`,
  },
};

export interface Selection {
  start: number;
  end: number;
  form: keyof typeof FORMS;
  /** SQL that narrows the records. */
  only?: string;
}

/** Records as texts of whole lines, each of bounded size. No connection is held between two of them. */
export async function* recordLines(
  dataSource: DataSource,
  { start, end, form, only = 'true' }: Selection,
): AsyncGenerator<string> {
  const { line, bytes } = FORMS[form];
  const query = `
    SELECT string_agg(${line}, E'\\n' ORDER BY index) AS lines, max(index) AS last FROM (
      SELECT *, sum(${bytes}) OVER (ORDER BY index ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
      FROM (SELECT * FROM records WHERE index >= $1 AND index < $2 AND ${only} ORDER BY index LIMIT ${BATCH_RECORDS}) batch
    ) sized WHERE coalesce(before, 0) < ${BATCH_BYTES}`;
  for (let next = start; next < end;) {
    const [{ lines, last }] = await dataSource.query<[{ lines: string | null; last: number }]>(query, [next, end]);
    if (lines === null) return;
    yield `${lines}\n`;
    next = last + 1;
  }
}
