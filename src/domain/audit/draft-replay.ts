/** Decides the recorded calls again under a draft of a policy, and reports what would have changed. */
import { add, type Money, subtract } from '../../lib/money.js';
import { outcomeEffects, type OutcomeEntry } from '../billing/outcome.js';
import { decide } from '../decisions/decide.js';
import type { DecisionEntry } from '../decisions/decision.js';
import { applyDuties } from '../duties/duty.js';
import type { Recorded } from '../kernel/record.js';
import type { TokenRow } from '../kernel/rows.js';
import type { Decision, Reason } from '../terms/call.js';
import { dutiesOnAgreement } from '../terms/duties.js';
import type { Terms } from '../terms/terms.js';
import { FULL_SCOPE } from '../tokens/scope.js';
import { agentContextOf } from '../tokens/validity.js';
import { Rebuilder } from './rebuilder.js';
import { ReportedCalls } from './replay-memory.js';

const EXAMPLES_OF_EACH = 10;

const NO_EFFECTS = { counters: undefined, charges: undefined, changed_duties: undefined, meters: undefined };

type Change = 'newly_denied' | 'newly_allowed' | 'charged_otherwise';

interface Side {
  allowed: boolean;
  code: string | null;
  reasons: Reason[];
  charges: Money[];
}

export interface DraftResult extends Record<Change, number> {
  replayed: number;
  changed: number;
  examples: {
    record: number;
    time: string;
    agent_id: string;
    intent_uid: string;
    change: Change;
    recorded: Side;
    draft: Side;
  }[];
  /** Charges less credits. */
  totals: { currency: string; recorded: string; draft: string; difference: string }[];
}

/**
 * Before `start`, records apply as they are. From there on, the draft's own counts, charges and duties carry forward.
 */
export class DraftReplay extends Rebuilder {
  private readonly counts = { replayed: 0, newly_denied: 0, newly_allowed: 0, charged_otherwise: 0 };
  private readonly examples: DraftResult['examples'] = [];
  private readonly totals = new Map<string, { recorded: string; draft: string }>();
  private readonly signedUp = new Set<string>();
  private readonly awaitingOutcome = new Map<number, Recorded<DecisionEntry>>();

  constructor(
    private readonly draft: Terms,
    private readonly start: number,
    private readonly reported: ReportedCalls,
  ) {
    super();
  }

  step(record: Recorded): void {
    this.advanceTo(record);
    if (record.kind === 'decision' && record.index >= this.start) this.apply(this.redecide(record));
    else if (record.kind === 'outcome') this.apply(this.recredit(record));
    else this.apply(record);
  }

  get result(): DraftResult {
    const { replayed, ...changes } = this.counts;
    return {
      replayed,
      changed: Object.values(changes).reduce((sum, count) => sum + count),
      ...changes,
      examples: this.examples,
      totals: Array.from(this.totals, ([currency, { recorded, draft }]) => ({
        currency,
        recorded,
        draft,
        difference: subtract(draft, recorded),
      })),
    };
  }

  private redecide(record: Recorded<DecisionEntry>): Recorded {
    const token = this.state.tokens.require(record.jti);
    if (token.policy !== this.draft.name) return record;
    this.signUp(token);
    // Under the draft, a token that asked for no scope would have had the draft's.
    const grant = token.narrowed ? token : { ...token, scope: [FULL_SCOPE] };
    const underDraft = (): Decision => decide(this, grant, record, { draft: this.draft });
    let drafted = underDraft();
    // A change that the zone rules alone explain is not the draft's.
    if (changeBetween(record, drafted)) {
      this.fitsOtherZoneRules(() => {
        const other = underDraft();
        if (!changeBetween(record, other)) drafted = other;
        return drafted === other;
      });
    }
    this.compare(record, drafted);
    const redecided = { ...record, ...NO_EFFECTS, ...drafted };
    if (this.reported.has(record.index)) this.awaitingOutcome.set(record.index, redecided);
    return redecided;
  }

  private signUp(token: TokenRow): void {
    if (this.signedUp.has(token.agent_id)) return;
    this.signedUp.add(token.agent_id);
    const changed_duties = dutiesOnAgreement(this.draft, agentContextOf(this, token));
    applyDuties(this.state, { agent_id: token.agent_id, changed_duties });
  }

  private recredit(record: Recorded<OutcomeEntry>): Recorded {
    const call = this.awaitingOutcome.get(record.decision);
    if (!call) return record;
    this.awaitingOutcome.delete(record.decision);
    const effects = outcomeEffects(this.state, call, record);
    this.total('recorded', record.credits, subtract);
    this.total('draft', effects.credits, subtract);
    return { ...record, ...effects };
  }

  private compare(record: Recorded<DecisionEntry>, drafted: Decision): void {
    this.counts.replayed++;
    this.total('recorded', record.charges, add);
    this.total('draft', drafted.charges, add);
    const change = changeBetween(record, drafted);
    if (!change || ++this.counts[change] > EXAMPLES_OF_EACH) return;
    const { index, time, agent_id, intent_uid } = record;
    this.examples.push({
      record: index,
      time,
      agent_id,
      intent_uid,
      change,
      recorded: sideOf(record),
      draft: sideOf(drafted),
    });
  }

  private total(side: 'recorded' | 'draft', amounts: Money[] | undefined, move: typeof add): void {
    for (const { amount, currency } of amounts ?? []) {
      const total = this.totals.get(currency) ?? { recorded: '0', draft: '0' };
      this.totals.set(currency, { ...total, [side]: move(total[side], amount) });
    }
  }
}

function changeBetween(recorded: Decision, draft: Decision): Change | undefined {
  if (recorded.allowed !== draft.allowed) return draft.allowed ? 'newly_allowed' : 'newly_denied';
  return JSON.stringify(recorded.charges) === JSON.stringify(draft.charges) ? undefined : 'charged_otherwise';
}

const sideOf = ({ allowed, code, reasons = [], charges = [] }: Decision): Side => ({
  allowed,
  code: code ?? null,
  reasons,
  charges,
});
