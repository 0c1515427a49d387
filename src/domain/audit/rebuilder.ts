import { runtimeOffset } from '../../lib/odrl/evaluate/calendar.js';
import { DAY } from '../../lib/time.js';
import { OTHER_ZONE_SOURCES, shippedOffset } from '../history/format-1.js';
import { demand } from '../kernel/audit-fault.js';
import { PolicyNotLoaded } from '../kernel/policy-cache.js';
import type { Recorded } from '../kernel/record.js';
import { State, type View } from '../kernel/state.js';
import { loadPolicy } from '../kernel/stored-policy.js';
import { applyRecord } from '../records/registry.js';
import { offsetKey } from '../terms/call.js';
import { TOKEN_RETENTION } from '../tokens/grant-token.js';

const SWEEP_EVERY = 100_000;

/**
 * Rebuilds the state from records alone, in memory that grows with the live agents and tokens, not with the number of
 * calls.
 */
export class Rebuilder implements View {
  readonly state = new State(true);
  now = 0;
  private time = '';
  private applied = 0;
  private recordedOffsets: Record<string, number | null> | undefined;
  /** For a zone whose offset the record does not hold. */
  private zoneSource = shippedOffset;
  private hasReadZoneSource = false;

  // JSON writes an offset that was not known as null.
  readonly offsetOf = (timeZone: string, at?: number): number => {
    const key = offsetKey(timeZone, at);
    if (this.recordedOffsets && Object.hasOwn(this.recordedOffsets, key)) return this.recordedOffsets[key] ?? NaN;
    this.hasReadZoneSource = true;
    const time = at ?? this.now;
    return this.zoneSource(timeZone, time) ?? shippedOffset(timeZone, time) ?? runtimeOffset(timeZone, time);
  };

  /** Moves the clock to a record. A commit's records share one time, so it is seldom parsed. */
  advanceTo(record: Recorded): void {
    const { time } = record;
    this.recordedOffsets = 'zone_offsets' in record ? record.zone_offsets : undefined;
    this.hasReadZoneSource = false;
    if (time === this.time) return;
    this.now = Date.parse(time);
    demand(new Date(this.now).toJSON() === time, 'Its time is not in UTC with milliseconds.');
    this.time = time;
  }

  /** Whether a record of format 1 `fits` under some other zone rules that its server may have had. They hold during `fits` only. */
  protected fitsOtherZoneRules(fits: () => boolean): boolean {
    if (!this.hasReadZoneSource || this.state.service.format > 1) return false;
    try {
      return OTHER_ZONE_SOURCES.some((source) => {
        this.zoneSource = source;
        return fits();
      });
    } finally {
      this.zoneSource = shippedOffset;
    }
  }

  apply(record: Recorded): void {
    const { state, now } = this;
    applyRecord(state, record, now);
    state.changes.length = 0;
    if (++this.applied % SWEEP_EVERY) return;
    // There can be an idempotency key and an outcome for each call. No decision reads those, and `Replay` checks them
    // itself.
    state.dedupKeys.sweep(({ until, value }) => until !== null && (until < now || value !== null));
    state.tokens.sweep(({ chain_ends_at }) => chain_ends_at + TOKEN_RETENTION + DAY < now);
  }

  /**
   * Runs `step` on each item, reading a policy whenever a step first needs one. A step must change nothing before that.
   */
  async forEach<Item>(items: readonly Item[], step: (item: Item) => void): Promise<void> {
    const { policyCache, documents } = this.state;
    for (let next = 0; next < items.length;) {
      try {
        for (; next < items.length; next++) step(items[next] as Item);
      } catch (error) {
        if (!(error instanceof PolicyNotLoaded)) throw error;
        await loadPolicy(policyCache, error, (digest) => Promise.resolve(documents.get(digest)?.text));
      }
    }
  }
}
