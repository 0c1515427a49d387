import { ID } from './id.js';

export const LEDGER = `
  CREATE TABLE ledger_head (
    only_row boolean PRIMARY KEY,
    size bigint NOT NULL,
    settled bigint NOT NULL,
    version bigint NOT NULL,
    time bigint NOT NULL,
    frontier bytea NOT NULL,
    link text
  ) WITH (fillfactor = 10);
  INSERT INTO ledger_head VALUES (true, 0, 0, 0, 0, '');

  CREATE TABLE records (
    index bigint PRIMARY KEY,
    time bigint NOT NULL,
    kind ${ID} NOT NULL,
    agent_id ${ID},
    jti ${ID},
    intent_uid ${ID},
    code ${ID},
    money ${ID},
    trust ${ID},
    body text,
    leaf bytea
  );
  CREATE INDEX records_by_agent ON records (agent_id, index) WHERE agent_id IS NOT NULL;
  CREATE INDEX records_by_intent ON records (intent_uid, index) WHERE intent_uid IS NOT NULL;
  CREATE INDEX records_by_token ON records (jti) WHERE kind <> 'decision' AND jti IS NOT NULL;
  CREATE INDEX records_by_kind ON records (kind, index) WHERE kind <> 'decision';
  CREATE INDEX records_by_trust ON records (trust, index) WHERE trust <> 'verified:credentialed,integrity:unverifiable';
  CREATE INDEX records_denied ON records (index) WHERE code IS NOT NULL;

  CREATE TABLE tree_nodes (level smallint, position bigint, hash bytea NOT NULL, PRIMARY KEY (level, position));

  CREATE TABLE marks (id ${ID} PRIMARY KEY, until bigint, record bigint NOT NULL, value json);
  CREATE INDEX marks_by_expiry ON marks (until);

  -- Its plan is kept, and one made while the table was small would go on scanning it.
  CREATE FUNCTION any_marked(ids text[]) RETURNS boolean LANGUAGE plpgsql STABLE
  SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
  BEGIN
    IF cardinality(ids) = 0 THEN RETURN false; END IF;
    RETURN EXISTS (SELECT FROM marks WHERE id = ANY (ids));
  END $$;`;

// The one change that a record allows: a decision that a prune record covers gives up its body for the body's leaf hash.
export const APPEND_ONLY = `
  CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    RAISE 'The ledger is append-only: % on % is refused.', TG_OP, TG_TABLE_NAME;
  END $$;

  CREATE FUNCTION allow_only_pruning() RETURNS trigger LANGUAGE plpgsql AS $$
  DECLARE
    pruned records := OLD;
  BEGIN
    pruned.body := NULL;
    pruned.leaf := sha256(decode('00', 'hex') || convert_to(OLD.body, 'UTF8'));
    IF OLD.kind = 'decision' AND OLD.body IS NOT NULL AND NEW IS NOT DISTINCT FROM pruned AND OLD.index < (
      SELECT (body::json ->> 'before')::bigint FROM records WHERE kind = 'prune' ORDER BY index DESC LIMIT 1
    ) THEN
      RETURN NEW;
    END IF;
    RAISE 'The ledger is append-only: UPDATE on records is refused.';
  END $$;

  CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON records EXECUTE FUNCTION refuse_change();
  CREATE TRIGGER only_pruning BEFORE UPDATE ON records FOR EACH ROW EXECUTE FUNCTION allow_only_pruning();
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON tree_nodes EXECUTE FUNCTION refuse_change();
  CREATE TRIGGER one_row BEFORE INSERT OR DELETE OR TRUNCATE ON ledger_head EXECUTE FUNCTION refuse_change();`;
