import { MOST_LINES, tooManyLines } from '../billing/billing.service.js';
import { dutyView } from '../../../domain/duties/duty.js';
import type { TrackedDuty } from '../../../domain/terms/call.js';
import { mapInSteps, type Steps } from '../../../lib/steps.js';
import { isOverdue } from '../../../domain/terms/duties.js';
import type { AdherenceReport } from './audit.dto.js';

export interface DutyChange {
  index: number;
  duties: TrackedDuty[] | null;
}

/** Follows one agent's duties through its records, for a report on the period that starts at the record `start`. */
export class DutyHistory {
  private readonly latest = new Map<string, TrackedDuty>();
  private readonly met = new Map<string, TrackedDuty>();
  private deadlinesMissed = 0;

  constructor(private readonly start: number) {}

  add({ index, duties }: DutyChange): void {
    for (const duty of duties ?? []) {
      this.latest.set(duty.id, duty);
      if (index < this.start) continue;
      // A duty that is owed on each use keeps its id, so an instance is known by when it opened.
      if (duty.state === 'fulfilled') this.met.set(`${duty.id} ${duty.opened_at}`, duty);
      else if (duty.state === 'violated') this.deadlinesMissed++;
    }
    if (this.met.size > MOST_LINES) throw tooManyLines();
  }

  *asOf(end: number): Steps<AdherenceReport['duties']> {
    const owed = [...this.latest.values()].filter(({ state }) => state !== 'fulfilled');
    const isLate = (duty: TrackedDuty): boolean => duty.state === 'violated' || isOverdue(duty, end);
    return {
      open: owed.filter((duty) => !isLate(duty)).map(dutyView),
      overdue: owed.filter(isLate).map(dutyView),
      met: yield* mapInSteps(this.met.values(), dutyView),
      deadlines_missed: this.deadlinesMissed,
    };
  }
}
