import type { Recorded } from '../api/types';
import { label } from '../ui/format';
import { StateBadge, Status } from '../ui/status';

export const kindName = (kind: string): string => (kind === 'api_key' ? 'API key' : label(kind));

export function KindStatus({ record }: { record: Recorded }) {
  if (record.kind === 'decision') return <StateBadge is={record.allowed ? 'allowed' : 'denied'} />;
  return <Status>{kindName(record.kind)}</Status>;
}
