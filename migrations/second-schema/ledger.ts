// Every call waits while a large policy or signature is compressed, and the default method is several times slower.
// Rows that exist stay as they are.
export const FASTER_COMPRESSION = `
  DO $$ BEGIN
    ALTER TABLE records ALTER body SET COMPRESSION lz4;
    ALTER TABLE policy_documents ALTER text SET COMPRESSION lz4;
  EXCEPTION WHEN feature_not_supported THEN NULL;
  END $$`;

export const REFUSED_TOTALS = `CREATE TABLE refused_totals (id text COLLATE "C" PRIMARY KEY, "row" json NOT NULL)`;
