export const ENROLMENT_SOURCES = `ALTER TABLE enrolments ADD source text COLLATE "C" NOT NULL DEFAULT ''`;
