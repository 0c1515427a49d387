// Every call waits while a large policy or signature is compressed, and the default method is several times slower.
// Rows that exist stay as they are.
export const FASTER_COMPRESSION = `
  DO $$ BEGIN
    ALTER TABLE records ALTER body SET COMPRESSION lz4;
    ALTER TABLE policy_documents ALTER text SET COMPRESSION lz4;
  EXCEPTION WHEN feature_not_supported THEN NULL;
  END $$`;

export const REFUSED_TOTALS = `CREATE TABLE refused_totals (id text COLLATE "C" PRIMARY KEY, "row" json NOT NULL)`;

// The first release tests no version before it writes. It stops because these names, and so its statements, are gone.
// Users are told to `TRUNCATE activity`, so that table keeps its name and loses a column's instead.
export const STOP_FIRST_RELEASE = `
  ALTER TABLE ledger_head RENAME TO tree_head;
  DROP VIEW standing_agreements, live_tokens;
  DROP FUNCTION any_marked;
  ALTER TABLE marks RENAME TO dedup_keys;
  ALTER INDEX marks_by_expiry RENAME TO dedup_keys_by_expiry;
  ALTER TABLE counters RENAME TO usage_counters;
  ALTER TABLE tokens RENAME TO issued_tokens;
  ALTER TABLE enrolments RENAME TO enrolment_requests;
  ALTER TABLE uai_messages RENAME TO uai_tasks;
  ALTER INDEX uai_messages_by_id RENAME TO uai_tasks_by_id;
  ALTER INDEX uai_messages_by_key RENAME TO uai_tasks_by_key;
  ALTER INDEX uai_messages_by_state RENAME TO uai_tasks_by_state;
  ALTER TABLE activity RENAME width TO width_ms`;

export const VERSIONS = `
  ALTER TABLE tree_head RENAME settled TO flushed;
  ALTER TABLE tree_head ADD schema_version bigint NOT NULL DEFAULT 2;
  ALTER TABLE tree_head ALTER schema_version DROP DEFAULT;
  ALTER TABLE services ADD format bigint NOT NULL DEFAULT 1, ADD semantics bigint NOT NULL DEFAULT 1;
  ALTER TABLE services ALTER format DROP DEFAULT, ALTER semantics DROP DEFAULT`;

// Its plan is kept, and one made while the table was small would go on scanning it.
export const DEDUP_KEYS = `
  CREATE FUNCTION any_dedup_key(ids text[]) RETURNS boolean LANGUAGE plpgsql STABLE
  SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
  BEGIN
    IF cardinality(ids) = 0 THEN RETURN false; END IF;
    RETURN EXISTS (SELECT FROM dedup_keys WHERE id = ANY (ids));
  END $$`;
