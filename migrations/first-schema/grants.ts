import { ID } from './id.js';

export const GRANTS = `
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
export const VIEWS = `
  CREATE VIEW standing_agreements AS SELECT g.* FROM agreements g ${UNREVOKED};
  CREATE VIEW live_tokens AS
    SELECT g.*, a.key_thumbprint FROM tokens g ${UNREVOKED}
    JOIN signing_keys k ON k.kid = g.kid AND k.revoked_record = 0
    JOIN tokens first ON first.jti = g.chain AND first.revoked_record = 0
    WHERE g.expires_at > (date_part('epoch', now()) * 1000)::bigint;`;
