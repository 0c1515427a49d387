import { ID } from './id.js';

export const KEYS = `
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
