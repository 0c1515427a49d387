import type { Recorded } from '../api/types';
import { State, Status } from '../ui/status';
import { kindName } from './describe';

export function KindStatus({ record }: { record: Recorded }) {
  if (record.kind === 'decision') return <State is={record.allowed ? 'allowed' : 'denied'} />;
  return <Status>{kindName(record.kind)}</Status>;
}
