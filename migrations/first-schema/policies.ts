import { ID } from './id.js';

export const POLICIES = `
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
