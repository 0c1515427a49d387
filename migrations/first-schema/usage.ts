import { ID } from './id.js';

// Room is left in each page of the tables that calls update, so that a new row version needs no index entry.
export const USAGE = `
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
