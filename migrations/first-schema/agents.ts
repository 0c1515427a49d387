import { ID } from './id.js';

export const AGENTS = `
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
