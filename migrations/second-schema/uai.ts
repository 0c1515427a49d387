import { ID } from '../first-schema/id.js';

const NOW = "(date_part('epoch', now()) * 1000)::bigint";

/** What each of these messages adds to its agent's row of `uai_usage`, or with a sign of -1 takes from it. */
const usageOf = (messages: string, sign: number): string => `
  SELECT agent_id, ${sign} * coalesce(bytes, 0) AS bytes, ${sign} * (mode = 'async' AND state <> 'ended')::int AS open,
    ${sign} * (state = 'queued')::int AS queued
  FROM ${messages}`;

/** A sync message counts for nothing until it ends, and this is quicker than adding up its zeros. */
const anyCountIn = (messages: string): string => `EXISTS (SELECT FROM ${messages} WHERE mode = 'async' OR bytes > 0)`;

// Rows are locked in one order, and as the last step of a statement, so that two statements never wait for each other.
// An agent goes to the back of the line when its queue starts, and each time that it is served.
const addUp = (changes: string): string => `
  INSERT INTO uai_usage AS u
  SELECT agent_id, sum(bytes), sum(open), sum(queued), ${NOW} FROM (${changes}) changes
  GROUP BY agent_id HAVING (sum(bytes), sum(open), sum(queued)) <> (0, 0, 0) ORDER BY agent_id
  ON CONFLICT (agent_id) DO UPDATE SET
    bytes = u.bytes + excluded.bytes, open = u.open + excluded.open, queued = u.queued + excluded.queued,
    waiting_since = CASE WHEN excluded.queued < 0 OR (excluded.queued > 0 AND u.queued = 0)
      THEN excluded.waiting_since ELSE u.waiting_since END`;

// A result is not compressed, so that a part of it can be read without the rest. Outcomes that exist stay as they are.
export const UAI_RESULTS = `
  ALTER TABLE uai_tasks ADD status bigint, ADD result bytea, ADD failure text, ADD bytes bigint;
  ALTER TABLE uai_tasks ALTER result SET STORAGE EXTERNAL;
  CREATE INDEX uai_tasks_queued ON uai_tasks (agent_id, due_at) WHERE state = 'queued'`;

// Triggers keep the totals, so a backup leaves them out and a restore makes them again.
export const UAI_USAGE = `
  CREATE TABLE uai_usage (
    agent_id ${ID} PRIMARY KEY,
    bytes bigint NOT NULL,
    open bigint NOT NULL,
    queued bigint NOT NULL,
    waiting_since bigint NOT NULL
  );
  CREATE INDEX uai_usage_waiting ON uai_usage (waiting_since) WHERE queued > 0;
  ${addUp(usageOf('uai_tasks', 1))};

  CREATE FUNCTION count_uai_usage() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'INSERT' THEN
      IF ${anyCountIn('added')} THEN ${addUp(usageOf('added', 1))}; END IF;
    ELSIF TG_OP = 'DELETE' THEN ${addUp(usageOf('removed', -1))};
    ELSIF ${anyCountIn('added')} OR ${anyCountIn('removed')} THEN
      ${addUp(`${usageOf('added', 1)} UNION ALL ${usageOf('removed', -1)}`)};
    END IF;
    RETURN NULL;
  END $$;
  CREATE TRIGGER count_inserts AFTER INSERT ON uai_tasks REFERENCING NEW TABLE AS added
    EXECUTE FUNCTION count_uai_usage();
  CREATE TRIGGER count_updates AFTER UPDATE ON uai_tasks REFERENCING NEW TABLE AS added OLD TABLE AS removed
    EXECUTE FUNCTION count_uai_usage();
  CREATE TRIGGER count_deletes AFTER DELETE ON uai_tasks REFERENCING OLD TABLE AS removed
    EXECUTE FUNCTION count_uai_usage()`;
