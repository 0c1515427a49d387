import { ID } from './id.js';

export const UAI = `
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
