import { isHeld } from '../history/restore.js';
import { subjectOf } from '../tokens/revocation.js';
import { PolicyNotLoaded } from '../kernel/policy-cache.js';
import { branchingsOf, firstOriginOf } from '../kernel/origin.js';
import { CONFIGURED_KEY, RECORD_FORMAT, RECORD_KINDS, type Recorded, type RestoreEntry } from '../kernel/records.js';
import { checkAgent, checkAgreement, checkPolicy, checkToken, checkUnspent } from './check-standing.js';
import { checkDecision, checkDuty, checkOutcome, checkPayment } from './check-usage.js';
import { AuditFault, demand, demandSame } from '../kernel/audit-fault.js';
import { Rebuilder } from './rebuilder.js';
import { type Shard, shardOfRecord, shardOfText } from './shards.js';

/** Checks that each record follows from those before it, and then applies it. */
export class Replay extends Rebuilder {
  /** How many records of each kind have passed. */
  readonly counts: Record<string, number> = {};
  readonly restores: Recorded<RestoreEntry>[] = [];
  private position = 0;
  private latestTime = '';
  private readonly awaitingOutcome = new Map<number, Recorded>();
  private readonly agreedSignatures = new Set<string>();
  /** Whether each API key is revoked, by its id. */
  private readonly apiKeys = new Map([[CONFIGURED_KEY, false]]);

  /** `hasOutcome` tells which decisions a later record reports on, so that only those are remembered. */
  constructor(
    private readonly origin: string,
    private readonly hasOutcome: (index: number) => boolean,
    private readonly shard: Shard,
  ) {
    super();
  }

  /** Takes the next record's body, and gives the record unless it is another share's. Throws an `AuditFault` if it is not justified. */
  step(body: string | undefined): Recorded | undefined {
    if (body === undefined) {
      throw new AuditFault(
        'incomplete',
        this.position,
        'It was pruned. The log is intact, but replaying it needs the archive: add --archive FILE.',
      );
    }
    const { shard } = this;
    const owner = shardOfText(body, shard.of);
    // Times have one fixed form, so their texts sort as they do.
    const [earlierTime, time] = [this.latestTime, timeIn(body)];
    if (owner !== undefined && owner !== shard.number) {
      this.advance(time);
      return undefined;
    }

    let record: Recorded;
    try {
      record = JSON.parse(body) as Recorded;
      const isAsItLooks =
        record.index === this.position && record.time === time && shardOfRecord(record, shard.of) === owner;
      demand(isAsItLooks, 'It is not written as a record is.');
      this.turnTo(record);
      demand(time >= earlierTime, 'Its time is before that of the record before it.');
      this.checkCaller(record);
      this.check(record);
      this.apply(record);
    } catch (error) {
      if (error instanceof PolicyNotLoaded || error instanceof AuditFault) throw error;
      // A record of the wrong shape fails in whatever code reads it, and that is a finding too.
      throw new AuditFault('decided_wrongly', this.position, (error as Error).message);
    }
    if (record.kind === 'outcome') this.awaitingOutcome.delete(record.decision);
    else if (record.kind === 'api_key') this.apiKeys.set(record.id, record.revoked ?? false);
    else if (record.kind === 'restore') this.noteRestore(record);
    if (this.hasOutcome(record.index)) this.awaitingOutcome.set(record.index, record);
    if ((owner ?? 0) === shard.number) this.counts[record.kind] = (this.counts[record.kind] ?? 0) + 1;
    this.advance(time);
    return record;
  }

  private advance(time: string): void {
    this.latestTime = time;
    this.position++;
  }

  private noteRestore(record: Recorded<RestoreEntry>): void {
    this.restores.push(record);
    for (const id of this.apiKeys.keys()) this.apiKeys.set(id, id !== CONFIGURED_KEY);
  }

  /** The root that it cites is for `Integrity`, which has the tree. */
  private checkRestore({ index, origin, from }: Recorded<RestoreEntry>): void {
    demandSame('origin', origin, branchingsOf(this.origin).find((branching) => branching.index === index)?.to);
    demandSame('citation', [from.origin, from.size, from.time], [this.state.service.origin, index, this.latestTime]);
  }

  private checkCaller({ by, kind }: Recorded): void {
    if (by === undefined) return;
    const revoked = this.apiKeys.get(by);
    demand(revoked !== undefined, 'Its API key was never made.');
    // Only a decision confirms its key in its own commit. Any other request may have been let in just before a revocation.
    demand(!revoked || kind !== 'decision', 'Its API key was revoked.');
  }

  private check(record: Recorded): void {
    demand(record.index > 0 || record.kind === 'deployment', 'The first record must be a deployment.');
    switch (record.kind) {
      case 'decision':
        return checkDecision(this, record);
      case 'outcome':
        return checkOutcome(this, record, this.awaitingOutcome.get(record.decision));
      case 'token':
        return checkToken(this, record);
      case 'agreement': {
        const signature = checkAgreement(this, record);
        demand(!this.agreedSignatures.has(signature), 'It repeats the signature of an earlier agreement.');
        this.agreedSignatures.add(signature);
        return;
      }
      case 'assertion':
        return checkUnspent(this, record.signature);
      case 'duty':
        return checkDuty(this, record);
      case 'payment':
        return checkPayment(this, record);
      case 'agent':
        return checkAgent(this, record);
      case 'policy':
        return checkPolicy(this, record);
      case 'revocation':
        if ('jti' in record) demandSame('agent', record.agent_id, this.state.tokens.require(record.jti).agent_id);
        else subjectOf(this, 'key_thumbprint' in record ? { key_thumbprint: record.key_thumbprint } : record);
        return;
      case 'deployment':
        if (record.format !== RECORD_FORMAT) throw tooNew(record, `format ${record.format}`);
        return demandSame(
          'origin',
          record.origin,
          record.index ? this.state.service.origin : firstOriginOf(this.origin),
        );
      case 'restore':
        return this.checkRestore(record);
      case 'resumption':
        return demand(record.by && isHeld(this.state), 'It is not by an API key, or nothing was held.');
      default:
        // What is left is an administrator's free choice, which follows from nothing.
        if (!RECORD_KINDS.includes(record.kind)) throw tooNew(record, `kind ${JSON.stringify(record.kind)}`);
    }
  }
}

function timeIn(body: string): string {
  const start = body.indexOf('"time":"') + '"time":"'.length;
  return body.slice(start, start + '2027-01-01T00:00:00.000Z'.length);
}

const tooNew = ({ index }: Recorded, what: string): AuditFault =>
  new AuditFault('incomplete', index, `This program does not know its ${what}. Use a newer one.`);
