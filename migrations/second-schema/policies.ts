// These are the rows that `endsInFormat1` builds from the first release's records, so a grace period goes on.
export const VERSION_TIMES = `
  ALTER TABLE policy_versions ADD effective_at bigint, ADD ends_at bigint;
  UPDATE policy_versions SET effective_at = published_at;
  UPDATE policy_versions v
  SET ends_at = coalesce(CASE WHEN next.version = p.version THEN p.grace_until END, next.published_at)
  FROM policy_versions next JOIN policies p ON p.name = next.name
  WHERE next.name = v.name AND next.version = v.version + 1;

  ALTER TABLE policies ADD earlier_versions json NOT NULL DEFAULT '[]';
  ALTER TABLE policies ALTER earlier_versions DROP DEFAULT;
  UPDATE policies p SET earlier_versions = json_build_array(p.version - 1)
  FROM policy_versions v
  WHERE v.name = p.name AND v.version = p.version AND p.version > 1 AND p.grace_until > v.published_at`;
