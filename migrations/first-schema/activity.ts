// The free space lets a bucket under way be updated within its page, with no new index entry.
export const ACTIVITY = `
  CREATE TABLE activity (
    subject text COLLATE "C" NOT NULL,
    width bigint NOT NULL,
    start bigint NOT NULL,
    key text COLLATE "C" NOT NULL,
    allowed bigint NOT NULL,
    denied bigint NOT NULL,
    amount numeric NOT NULL,
    PRIMARY KEY (subject, width, start, key)
  ) WITH (fillfactor = 80)`;
