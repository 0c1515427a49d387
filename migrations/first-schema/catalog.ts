import { ID } from './id.js';

export const CATALOG = `
  CREATE TABLE services (origin ${ID} PRIMARY KEY, issuers json NOT NULL, description json);
  CREATE TABLE intents (uid ${ID} PRIMARY KEY, definition json NOT NULL);`;

// Derived from `intents`, whose rows the ledger's writer inserts whole. A name in camel case is also split into words.
export const INTENT_SEARCH = `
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
