/** Replays one draft, in a process of its own that yields the processor to live calls. */
import { constants, setPriority } from 'node:os';
import { DraftReplay, type DraftResult } from '../../../../domain/audit/draft-replay.js';
import { ReportedCalls } from '../../../../domain/audit/replay-memory.js';
import { chargesIn, type DecisionEntry } from '../../../../domain/decisions/decision.js';
import type { Recorded } from '../../../../domain/kernel/record.js';
import { policyIn } from '../../../../domain/policies/check-policy.js';
import { compileTerms } from '../../../../domain/terms/terms.js';
import { readPolicy } from '../../../../lib/odrl/read/read-policy.js';
import type { ToDraft } from './messages.js';

type Remains = Recorded<DecisionEntry> & { money: string | null };

let outcomes: ReportedCalls;
let replay: DraftReplay;

async function handle(message: ToDraft): Promise<DraftResult | undefined> {
  switch (message.step) {
    case 'begin': {
      const { name, text, lineage, parents, start, end } = message;
      const findParent = (pinnedIri: string): Promise<{ text: string; pinnedIri: string }> =>
        Promise.resolve({ text: parents[pinnedIri] ?? '', pinnedIri });
      outcomes = new ReportedCalls(end);
      replay = new DraftReplay(
        compileTerms(policyIn(await readPolicy(text, { findParent, published: true })), name, { lineage }),
        start,
        outcomes,
      );
      return;
    }
    case 'outcomes':
      outcomes.scan(message.lines);
      return;
    case 'records':
      for (const line of message.lines.trimEnd().split('\n')) step(JSON.parse(line) as Recorded | Remains);
      return;
    case 'end':
      return replay.result;
  }
}

// Pruning keeps each decision that a counter or a duty still rests on, so of the others only the money matters.
function step(record: Recorded | Remains): void {
  if ('money' in record) replay.apply({ ...record, kind: 'decision', charges: chargesIn(record.money) });
  else replay.step(record);
}

setPriority(constants.priority.PRIORITY_LOW);
process.on('message', (message: ToDraft) => void handle(message).then((result) => process.send?.({ result })));
process.on('disconnect', () => process.exit());
