import type { Recorded, RevocationEntry, TallyEntry } from '../api/types';
import { label, money, moneys, plural } from '../ui/format';

/** A record in a few words. */
export function describe(record: Recorded): string {
  switch (record.kind) {
    case 'decision':
      return record.intent_uid;
    case 'agreement':
      return `Signed ${record.policy}, version ${record.version}`;
    case 'token':
      return `${record.renews ? 'Renewed' : 'Issued'} under ${record.policy}, version ${record.version}`;
    case 'revocation':
      return `Revoked ${subjectOf(record)}: ${record.reason}`;
    case 'outcome':
      return `Call #${record.decision} ${record.outcome}${record.credits ? `; ${moneys(record.credits)} credited` : ''}`;
    case 'payment':
      return `Paid ${money(record)}, reference ${record.reference}`;
    case 'duty':
      return record.event === 'missed' ? 'Missed a deadline' : `Met a duty (${record.evidence?.known ?? 'checked'})`;
    case 'tally':
      return `${plural(talliedIn(record), 'further denial')} in one minute`;
    case 'policy':
      return `${record.text ? 'Published' : 'Changed the visibility or grace period of'} ${record.policy}, version ${record.version}`;
    case 'agent':
      return `Saved as ${record.status}`;
    case 'intent':
      return `${record.intent ? 'Saved' : 'Removed'} ${record.intent_uid}`;
    case 'service':
      return `Described ${record.description['service-info'].name}`;
    case 'api_key':
      return `${record.revoked ? 'Revoked' : 'Made'} the ${record.role} key ${record.name}`;
    case 'signing_key':
      return `Published a key that signs each ${record.use}`;
    case 'key_withdrawal':
      return `Withdrew the signing key ${record.kid}`;
    case 'assertion':
      return 'Used an OAuth client assertion';
    case 'deployment':
      return `Serving as ${record.issuer}`;
    case 'prune':
      return `Archived the decisions before #${record.before}`;
    case 'restore':
      return `Restored from a backup of ${plural(record.from.size, 'record')}`;
    case 'resumption':
      return 'Resumed after a restore';
  }
}

export const kindName = (kind: string): string => (kind === 'api_key' ? 'API key' : label(kind));

const talliedIn = ({ denials }: TallyEntry): number => Object.values(denials).reduce((sum, count) => sum + count, 0);

function subjectOf(revocation: RevocationEntry): string {
  if ('jti' in revocation) return 'a token';
  if ('key_thumbprint' in revocation) return 'its key';
  if ('agent_id' in revocation) return 'its tokens and agreements';
  return revocation.version ? `${revocation.policy}, version ${revocation.version}` : revocation.policy;
}
