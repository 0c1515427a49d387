import { Group, Textarea } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { ProofError } from '../../../src/lib/merkle/fields';
import { parseVerifierKey } from '../../../src/lib/merkle/note';
import { verifyReceipt } from '../../../src/lib/merkle/receipt';
import { client, dataOf } from '../api/client';
import { fetchVerifierKey } from '../api/queries';
import { Download } from '../ui/download';
import { count } from '../ui/format';
import { FactList, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Notice } from '../ui/status';

type Check = { holds: true; size: number; root: string; origin: string } | { holds: false; cause: string };

/** Whether a ledger signed by `key` holds these exact bytes at `index`. */
function checkProof(index: number, record: string, receipt: string, key: string): Check {
  try {
    const proven = verifyReceipt(receipt, record, parseVerifierKey(key));
    if (proven.index !== index) throw new ProofError(`The receipt is for record ${proven.index}.`);
    const { size, root, origin } = proven.checkpoint;
    return { holds: true, size, origin, root: root.toString('base64') };
  } catch (error) {
    if (error instanceof ProofError) return { holds: false, cause: error.message };
    throw error;
  }
}

export function ProofSection({ index, text }: { index: number; text: string }) {
  const [ownKey, setOwnKey] = useState('');
  const query = useQuery({
    queryKey: ['proof', index],
    queryFn: () =>
      Promise.all([
        dataOf(client.GET('/v1/records/{index}/proof', { params: { path: { index } }, parseAs: 'text' })),
        fetchVerifierKey(),
      ]),
  });
  return (
    <Section title="Proof">
      <Loaded query={query}>
        {([receipt, serversKey]) => (
          <>
            <Outcome
              check={checkProof(index, text, receipt, ownKey.trim() || serversKey)}
              whose={ownKey.trim() ? 'your copy of the key' : 'the key that this server gives'}
            />
            <Textarea
              label="Your copy of the verifier key"
              description="Paste one that you kept, and the check no longer takes the server’s word."
              rows={2}
              classNames={{ input: 'mono' }}
              value={ownKey}
              onChange={(event) => setOwnKey(event.target.value)}
            />
            <Group gap="xs">
              <Download size="xs" fileName={`record-${index}.tlog-proof`} content={() => receipt}>
                Receipt
              </Download>
              <Download size="xs" fileName={`record-${index}.json`} content={() => text}>
                Record
              </Download>
            </Group>
          </>
        )}
      </Loaded>
    </Section>
  );
}

function Outcome({ check, whose }: { check: Check; whose: string }) {
  if (!check.holds)
    return (
      <Notice tone="bad" title="The proof does not hold">
        {check.cause}
      </Notice>
    );
  return (
    <>
      <Notice tone="good" title="Verified in this browser">
        These exact bytes are in a ledger of {count(check.size)} records, signed by {whose}.
      </Notice>
      <FactList
        of={{ Ledger: <span className="mono">{check.origin}</span>, Root: <span className="mono">{check.root}</span> }}
      />
    </>
  );
}
