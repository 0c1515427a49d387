import type { MigrationInterface, QueryRunner } from 'typeorm';
import { ACTIVITY } from './first-schema/activity.js';

const ID = 'text COLLATE "C"';

const LEDGER = `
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
  CREATE INDEX marks_by_expiry ON marks (until);`;

// The one change that a record allows: a decision that a prune record covers gives up its body for the body's leaf hash.
const APPEND_ONLY = `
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

const KEYS = `
  CREATE TABLE api_keys (
    digest ${ID} PRIMARY KEY,
    id ${ID} NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    created_at bigint NOT NULL,
    revoked_record bigint NOT NULL
  );
  CREATE TABLE signing_keys (
    kid ${ID} PRIMARY KEY,
    use text NOT NULL,
    algorithm text NOT NULL,
    jwk json NOT NULL,
    secret text NOT NULL,
    signs_from bigint NOT NULL,
    record bigint NOT NULL,
    revoked_record bigint NOT NULL
  );
  CREATE TABLE secrets (name ${ID} PRIMARY KEY, sealed bytea NOT NULL);`;

const CATALOG_AND_POLICIES = `
  CREATE TABLE services (origin ${ID} PRIMARY KEY, issuers json NOT NULL, description json);
  CREATE TABLE intents (uid ${ID} PRIMARY KEY, definition json NOT NULL);

  CREATE TABLE policies (
    name ${ID} PRIMARY KEY,
    version bigint NOT NULL,
    digest ${ID} NOT NULL,
    uid text,
    public boolean NOT NULL,
    grace_until bigint,
    revoked_record bigint NOT NULL
  );
  CREATE TABLE policy_versions (
    id ${ID} PRIMARY KEY,
    name ${ID} NOT NULL,
    version bigint NOT NULL,
    digest ${ID} NOT NULL,
    published_at bigint NOT NULL,
    record bigint NOT NULL,
    revoked_record bigint NOT NULL
  );
  CREATE TABLE policy_documents (digest ${ID} PRIMARY KEY, text text NOT NULL);`;

// Derived from `intents`, whose rows the ledger's writer inserts whole. A name in camel case is also split into words.
const INTENT_SEARCH = `
  CREATE TABLE intent_search (
    uid ${ID} PRIMARY KEY,
    namespace ${ID} NOT NULL,
    name text NOT NULL,
    words tsvector NOT NULL,
    description tsvector NOT NULL,
    tags text[] NOT NULL
  );
  CREATE INDEX intent_search_by_text ON intent_search USING gin (words, description, tags) WITH (fastupdate = off);

  CREATE FUNCTION index_intent() RETURNS trigger LANGUAGE plpgsql AS $$
  DECLARE
    title text := NEW.definition ->> 'intent_name';
    split text := regexp_replace(title, '([a-z0-9])([A-Z])|[./]', '\\1 \\2', 'g');
    labels text[] := ARRAY(SELECT lower(btrim(tag)) FROM json_array_elements_text(NEW.definition -> 'tags') tag);
    described tsvector := to_tsvector('english', NEW.definition ->> 'description');
  BEGIN
    DELETE FROM intent_search WHERE uid = coalesce(NEW.uid, OLD.uid);
    IF TG_OP = 'DELETE' THEN RETURN NULL; END IF;
    INSERT INTO intent_search VALUES (
      NEW.uid,
      lower(split_part(NEW.uid, ':', 1)),
      lower(title),
      setweight(to_tsvector('english', concat_ws(' ', title, nullif(split, title))), 'A')
        || setweight(to_tsvector('english', array_to_string(labels || (NEW.definition ->> 'category'), ' ')), 'B')
        || described,
      described,
      labels
    );
    RETURN NULL;
  END $$;
  CREATE TRIGGER keep_searchable AFTER INSERT OR UPDATE OR DELETE ON intents FOR EACH ROW EXECUTE FUNCTION index_intent();`;

const AGENTS = `
  CREATE TABLE agents (
    id ${ID} PRIMARY KEY,
    key_thumbprint ${ID} NOT NULL,
    status text NOT NULL,
    policies json NOT NULL,
    groups json NOT NULL,
    attributes json NOT NULL,
    billing json,
    credit_limit json,
    self_enrolled boolean NOT NULL,
    created_at bigint NOT NULL,
    revoked_record bigint NOT NULL
  );
  CREATE TABLE agent_keys (
    thumbprint ${ID} PRIMARY KEY,
    agent_id ${ID} NOT NULL,
    jwk json NOT NULL,
    revoked_record bigint NOT NULL
  );
  CREATE TABLE enrolments (
    key_thumbprint ${ID} PRIMARY KEY,
    agent_id ${ID} NOT NULL,
    jwk json NOT NULL,
    requested_at bigint NOT NULL
  );`;

const GRANTS = `
  CREATE TABLE agreements (
    agent_id ${ID},
    version_id ${ID},
    policy ${ID} NOT NULL,
    key_thumbprint ${ID} NOT NULL,
    purpose text,
    agreed_at bigint NOT NULL,
    first_agreed_at bigint NOT NULL,
    record bigint NOT NULL,
    PRIMARY KEY (agent_id, version_id)
  );
  CREATE INDEX agreements_in_order ON agreements (record);

  CREATE TABLE tokens (
    jti ${ID} PRIMARY KEY,
    agent_id ${ID} NOT NULL,
    policy ${ID} NOT NULL,
    version_id ${ID} NOT NULL,
    kid text,
    scope json NOT NULL,
    narrowed boolean NOT NULL,
    audience text,
    purpose text,
    first_agreed_at bigint NOT NULL,
    chain ${ID} NOT NULL,
    chain_ends_at bigint NOT NULL,
    issued_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    record bigint NOT NULL,
    revoked_record bigint NOT NULL
  );
  CREATE INDEX tokens_in_order ON tokens (record);
  CREATE INDEX tokens_by_agent ON tokens (agent_id, record);
  CREATE INDEX tokens_by_expiry ON tokens (expires_at);`;

const UNREVOKED = `
  JOIN agents a ON a.id = g.agent_id AND a.revoked_record < g.record
  JOIN policies p ON p.name = g.policy AND p.revoked_record < g.record
  JOIN policy_versions v ON v.id = g.version_id AND v.revoked_record < g.record`;

// For counting only: no decision reads these.
const VIEWS = `
  CREATE VIEW standing_agreements AS SELECT g.* FROM agreements g ${UNREVOKED};
  CREATE VIEW live_tokens AS
    SELECT g.*, a.key_thumbprint FROM tokens g ${UNREVOKED}
    JOIN signing_keys k ON k.kid = g.kid AND k.revoked_record = 0
    JOIN tokens first ON first.jti = g.chain AND first.revoked_record = 0
    WHERE g.expires_at > (date_part('epoch', now()) * 1000)::bigint;`;

// Room is left in each page of the tables that calls update, so that a new row version needs no index entry.
const USAGE = `
  CREATE TABLE counters (
    agent_id ${ID},
    id ${ID},
    value bigint NOT NULL,
    until bigint,
    PRIMARY KEY (agent_id, id)
  ) WITH (fillfactor = 50);
  CREATE TABLE balances (
    agent_id ${ID},
    currency ${ID},
    owed numeric NOT NULL,
    paid numeric NOT NULL,
    record bigint NOT NULL,
    PRIMARY KEY (agent_id, currency)
  ) WITH (fillfactor = 50);
  CREATE TABLE duties (id ${ID} PRIMARY KEY, agent_id ${ID} NOT NULL, state text NOT NULL, due_at bigint, duty json NOT NULL);
  CREATE INDEX duties_by_agent ON duties (agent_id);
  CREATE INDEX duties_by_deadline ON duties (due_at) WHERE state = 'pending';`;

const UAI = `
  CREATE TABLE uai_messages (
    task_id ${ID} PRIMARY KEY,
    agent_id ${ID} NOT NULL,
    message_id ${ID} NOT NULL,
    hash ${ID} NOT NULL,
    idempotency_key ${ID},
    body_hash ${ID} NOT NULL,
    api_key_id ${ID},
    intent_uid ${ID} NOT NULL,
    thread json NOT NULL,
    mode text NOT NULL,
    state ${ID} NOT NULL,
    due_at bigint NOT NULL,
    record bigint,
    parameters json,
    outcome json
  );
  CREATE UNIQUE INDEX uai_messages_by_id ON uai_messages (agent_id, message_id);
  CREATE UNIQUE INDEX uai_messages_by_key ON uai_messages (agent_id, idempotency_key) WHERE idempotency_key IS NOT NULL;
  CREATE INDEX uai_messages_by_state ON uai_messages (state, due_at);`;

export class FirstSchema1798761600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const part of [
      LEDGER,
      APPEND_ONLY,
      KEYS,
      CATALOG_AND_POLICIES,
      INTENT_SEARCH,
      AGENTS,
      GRANTS,
      VIEWS,
      USAGE,
      UAI,
      ACTIVITY,
    ])
      await runner.query(part);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('The first schema is never undone: that would erase the ledger.'));
  }
}
