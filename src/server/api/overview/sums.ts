/** SQL that the roll-up and the overview share, so that a record counts the same before and after it is rolled up. */
import type { EntityManager } from 'typeorm';
import { POSTING_KINDS } from '../../../domain/kernel/postings.js';
import { MINUTE } from '../../../lib/time.js';
import { Settings } from '../../../platform/config/settings.js';
import type { IndexRange } from '../../ledger/records.service.js';

export const IS_CURSOR = "subject = 'cursor'";

export const CURSOR = `coalesce((SELECT amount::bigint FROM activity WHERE ${IS_CURSOR}), 0)`;

const UNSUMMED = `SELECT ${CURSOR} AS start, size AS "end" FROM tree_head`;

/** The records that are not in the table yet. */
export const unsummed = async (manager: EntityManager): Promise<IndexRange> =>
  (await manager.query<[IndexRange]>(UNSUMMED))[0];

const BILLED = Object.entries(POSTING_KINDS).flatMap(([kind, { sign, isBilled }]) =>
  isBilled ? `('${kind}', ${sign})` : [],
);

/** Records in one statement of the roll-up. Calls wait for it on the embedded store, which has one connection. */
export const sliceOf = ({ databaseUrl }: Settings): number => (databaseUrl ? 50_000 : 10_000);

/**
 * Defines `fresh`: rows like the table's, by the minute, for the records from $1 up to $2. Records that are alike are
 * counted first, so the rest works on few rows. Only a tally's body is read, and pruning leaves those.
 */
export const FRESH = `
  alike AS (
    SELECT time - time % ${MINUTE} AS start, agent_id, code, money, kind = 'decision' AS is_call, count(*) AS times
    FROM records WHERE index >= $1 AND index < $2 AND (kind = 'decision' OR money IS NOT NULL) GROUP BY 1, 2, 3, 4, 5),
  calls AS (
    SELECT start, agent_id, code, times FROM alike WHERE is_call
    UNION ALL
    SELECT time - time % ${MINUTE}, agent_id, key, value::bigint
    FROM records, json_each_text(body::json -> 'denials') WHERE index >= $1 AND index < $2 AND kind = 'tally'),
  fresh (subject, start, key, allowed, denied, amount) AS (
    SELECT subject, start, key, times * (code IS NULL)::int, times * (code IS NOT NULL)::int, 0::numeric
    FROM calls, LATERAL (VALUES ('code', coalesce(code, '')), ('agent', agent_id)) AS under (subject, key)
    UNION ALL
    SELECT 'currency', start, split_part(posting, ' ', 3), 0, 0, split_part(posting, ' ', 2)::numeric * sign * times
    FROM (SELECT start, money, sum(times) AS times FROM alike WHERE money IS NOT NULL GROUP BY 1, 2) AS priced,
      string_to_table(money, ',') AS posting
      JOIN (VALUES ${BILLED.join(', ')}) AS billed (kind, sign) ON billed.kind = split_part(posting, ' ', 1))`;

/** The planner expects far more rows of `FRESH` than there are, and would spend longer compiling it than running it. */
export const NO_JIT = 'SET LOCAL jit = off';
