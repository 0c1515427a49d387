/**
 * The only code that reads a record as text, for where parsing each would cost too much. It relies on how records are
 * written: no white space, `index`, `time`, `prev` and `kind` first, and `agent_id` before any nested member.
 */

const HEADER = /^\{"index":(\d+),"time":"([^"]*)"(?:,"prev":"([^"]*)")?(?:,"kind":"(\w+)")?/;
const OUTCOME = /"kind":"outcome",.*?"decision":(\d+)/g;

/** Enough of a record's start to hold its header. */
export const HEADER_LENGTH = 128;

export interface RecordHeader {
  index: number;
  time: string;
  prev: string | undefined;
  kind: string | undefined;
}

/** Undefined if the text does not start as a record of this format does. */
export function headerOf(text: string): RecordHeader | undefined {
  const match = HEADER.exec(text);
  return match ? { index: Number(match[1]), time: match[2] ?? '', prev: match[3], kind: match[4] } : undefined;
}

/** What a member starts with. Inside a string its quotes would be escaped, so only a member can look like this. */
export const markerOf = (member: string): string => `,"${member}":`;

const AGENT = `${markerOf('agent_id')}"`;

/** Where the value of `agent_id` starts. It is still escaped. */
export const startOfAgentId = (text: string): number => text.indexOf(AGENT) + AGENT.length;

/** The decisions that these lines report an outcome of. Text that only looks like an outcome adds one more. */
export function* callsReportedIn(lines: Buffer | string): Generator<number> {
  if (!lines.includes('outcome"')) return;
  for (const [, index] of lines.toString().matchAll(OUTCOME)) yield Number(index);
}
