/** One agent's calls never depend on another's, so a replay can be split by agent. What binds them all goes to each share. */
import type { Recorded } from '../kernel/records.js';

export interface Shard {
  number: number;
  of: number;
}

const KIND = '"kind":"';
const AGENT = '"agent_id":"';
const OF_ONE_AGENT = new Set(['decision', 'outcome', 'token', 'assertion', 'agreement', 'duty', 'payment', 'tally']);

/** The share that a record belongs to, found without parsing it; undefined if it is for all. */
export function shardOfText(body: string, shards: number): number | undefined {
  const start = body.indexOf(KIND) + KIND.length;
  const kind = body.slice(start, body.indexOf('"', start));
  if (!OF_ONE_AGENT.has(kind) && !(kind === 'revocation' && body.includes('"jti":"'))) return undefined;
  return shardOfId(body, body.indexOf(AGENT, start) + AGENT.length, shards);
}

/** The same for a parsed record. A forged text could be written to make the two differ. */
export function shardOfRecord(record: Recorded, shards: number): number | undefined {
  if (!('agent_id' in record) || !(OF_ONE_AGENT.has(record.kind) || 'jti' in record)) return undefined;
  return shardOfId(record.agent_id, 0, shards);
}

/** Goes by an id up to its first character that JSON escapes, so that both spellings of it agree. */
function shardOfId(text: string, start: number, shards: number): number {
  let hash = 0;
  for (let at = start; at < text.length && text[at] !== '"' && text[at] !== '\\'; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  return ((hash ^ (hash >>> 15)) >>> 0) % shards;
}
