export const ENROLMENT_SOURCES = `ALTER TABLE enrolment_requests ADD source text COLLATE "C" NOT NULL DEFAULT ''`;
