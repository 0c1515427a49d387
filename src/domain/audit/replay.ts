import { Ajv, type ValidateFunction } from 'ajv';
import type { RestoreEntry } from '../history/restore.js';
import { unsupportedVersionIn } from '../history/upgrade.js';
import { AuditFault, demand, needsNewerProgram } from '../kernel/audit-fault.js';
import { PolicyNotLoaded } from '../kernel/policy-cache.js';
import type { RecordKind, Verifier } from '../kernel/record-kind.js';
import { headerOf, type RecordHeader, startOfAgentId } from '../kernel/record-text.js';
import { CONFIGURED_KEY, type Entry, type Recorded } from '../kernel/record.js';
import type { ApiKeyRow } from '../kernel/rows.js';
import { kindNamed, kindOf, soleAgentOf } from '../records/registry.js';
import { Rebuilder } from './rebuilder.js';
import { ReportedCalls, SingleUseIds } from './replay-memory.js';

/**
 * One agent's calls never depend on another's, so a replay can be split by agent. What concerns everyone goes to each
 * shard.
 */
export interface Shard {
  number: number;
  of: number;
}

const ajv = new Ajv({ strict: false });
const shapes = new Map<RecordKind<Entry>, ValidateFunction>();

/** Checks that each record follows from those before it, and then applies it. */
export class Replay extends Rebuilder implements Verifier {
  /** How many records of each kind have passed. */
  readonly counts: Record<string, number> = {};
  readonly restores: Recorded<RestoreEntry>[] = [];
  previousTime = '';
  private position = 0;
  private readonly awaitingOutcome = new Map<number, Recorded>();
  private readonly claims = new SingleUseIds();
  private keysById = { revision: -1, keys: new Map<string, ApiKeyRow>() };

  /** `reported` tells which decisions a later record reports on, so that only those are remembered. */
  constructor(
    readonly origin: string,
    private readonly reported: ReportedCalls,
    private readonly shard: Shard,
  ) {
    super();
  }

  /**
   * Takes the next record's body, and gives the record unless it is another shard's. Throws an `AuditFault` if it is
   * not justified.
   */
  step(body: string | undefined): Recorded | undefined {
    if (body === undefined) {
      throw new AuditFault(
        'incomplete',
        this.position,
        'It was pruned. The log is intact, but replaying it needs the archive: add --archive FILE.',
      );
    }
    const header = headerOf(body);
    if (!header) throw needsNewerProgram(this.position, 'the form of this record');
    let record: Recorded | undefined;
    try {
      record = this.readIfOwn(body, header);
      if (record) this.replay(record);
    } catch (error) {
      if (error instanceof PolicyNotLoaded || error instanceof AuditFault) throw error;
      // A member of the wrong shape fails in whatever code reads it, and that is a finding too.
      throw new AuditFault('decided_wrongly', this.position, (error as Error).message);
    }
    this.previousTime = header.time;
    this.position++;
    return record;
  }

  isRevokedKey(id: string): boolean {
    return id !== CONFIGURED_KEY && this.apiKey(id)?.revoked_record !== 0;
  }

  callAwaitingOutcome(index: number): Recorded | undefined {
    return this.awaitingOutcome.get(index);
  }

  claim(id: string, until: number): boolean {
    return this.claims.claim(id, until, this.now);
  }

  /** Most records are for one agent, and those of other shards are passed over without being parsed. */
  private readIfOwn(body: string, header: RecordHeader): Recorded | undefined {
    const { number, of } = this.shard;
    const apparent =
      kindNamed(header.kind ?? '')?.concerns === 'its agent' ? shardOf(body, startOfAgentId(body), of) : undefined;
    if (apparent !== undefined && apparent !== number) return undefined;

    const record = JSON.parse(body) as Recorded;
    const kind = kindNamed(record.kind);
    const unknown = kind ? unsupportedVersionIn(record as object) : `its kind ${JSON.stringify(record.kind)}`;
    if (!kind || unknown) throw needsNewerProgram(this.position, unknown ?? '');
    const hasShape = shapes.getOrInsertComputed(kind, () => ajv.compile(kind.shape));
    const fault = hasShape(record) ? undefined : ajv.errorsText(hasShape.errors, { dataVar: 'record' });
    if (fault) throw new Error(`It is not written as a ${record.kind} is: ${fault}.`);

    // A forged text could be written to look like one record and parse as another.
    const agent = soleAgentOf(record);
    const shard = agent === undefined ? undefined : shardOf(agent, 0, of);
    const isAsItLooks = record.index === this.position && record.time === header.time && (apparent ?? shard) === shard;
    demand(isAsItLooks, 'It is not written as a record is.');
    return (shard ?? number) === number ? record : undefined;
  }

  private replay(record: Recorded): void {
    const { index, kind, by } = record;
    this.advanceTo(record);
    // Times have one fixed form, so their texts sort as they do.
    demand(record.time >= this.previousTime, 'Its time is before that of the record before it.');
    demand(index > 0 || kind === 'deployment', 'The first record must be a deployment.');
    demand(by === undefined || by === CONFIGURED_KEY || this.apiKey(by), 'Its API key was never made.');
    const fault = this.faultIn(record);
    if (fault && !this.fitsOtherZoneRules(() => !this.faultIn(record))) throw fault;
    this.apply(record);

    if (kind === 'outcome') this.awaitingOutcome.delete(record.decision);
    if (kind === 'restore') this.restores.push(record);
    if (this.reported.has(index)) this.awaitingOutcome.set(index, record);
    if (this.shard.number === 0 || soleAgentOf(record) !== undefined) this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }

  private faultIn(record: Recorded): Error | undefined {
    try {
      kindOf(record).verify(this, record);
      return undefined;
    } catch (error) {
      if (error instanceof Error) return error;
      throw error;
    }
  }

  private apiKey(id: string): ApiKeyRow | undefined {
    const { apiKeys } = this.state;
    if (this.keysById.revision !== apiKeys.revision) {
      this.keysById = { revision: apiKeys.revision, keys: new Map(Array.from(apiKeys.rows(), (key) => [key.id, key])) };
    }
    return this.keysById.keys.get(id);
  }
}

/**
 * Hashes an id only up to the first character that JSON escapes, so that its raw text and its parsed value give one
 * shard.
 */
function shardOf(text: string, start: number, shards: number): number {
  let hash = 0;
  for (let at = start; at < text.length && text[at] !== '"' && text[at] !== '\\'; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  }
  return ((hash ^ (hash >>> 15)) >>> 0) % shards;
}
