import { type Static, Type } from '@sinclair/typebox';
import { REFUSAL_BY_CODE, type UimCode } from '../../lib/refusal.js';
import { demand } from '../kernel/audit-fault.js';
import { changeNothing, type RecordKind } from '../kernel/record-kind.js';
import { entryShape, Index, Text } from '../kernel/record.js';

/** Denials that got no record of their own, because the agent was past its allowance for one minute. */
const TallyEntry = entryShape('tally', {
  agent_id: Text,
  minute: Text,
  denials: Type.Unsafe<Partial<Record<UimCode, number>>>({ type: 'object', additionalProperties: Index }),
});
export type TallyEntry = Static<typeof TallyEntry>;

declare module '../kernel/record.js' {
  interface Entries {
    tally: TallyEntry;
  }
}

export const tally: RecordKind<TallyEntry> = {
  shape: TallyEntry,
  changes: 'totals',
  concerns: 'its agent',
  visibleTo: 'its agent',
  totals: null,
  apply: changeNothing,
  verify({ state }, { agent_id, denials }) {
    demand(state.agents.get(agent_id), 'Its agent was never registered.');
    demand(
      Object.keys(denials).every((code) => Object.hasOwn(REFUSAL_BY_CODE, code)),
      'It counts a code that no denial has.',
    );
  },
  summary({ denials }) {
    const count = Object.values(denials).reduce((sum, more) => sum + more, 0);
    return `${count} further ${count === 1 ? 'denial' : 'denials'} in one minute`;
  },
};
