import { Group } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { client, dataOf } from '../api/client';
import { fetchVerifierKey } from '../api/queries';
import { Download } from '../ui/download';
import { Page, Section } from '../ui/page';
import { Loaded } from '../ui/states';
import { Id } from '../ui/values';
import { ApiKeysSection } from './api-keys';
import { SigningKeysSection } from './signing-keys';

export default function SettingsPage() {
  const verifier = useQuery({ queryKey: ['verifier-key'], queryFn: fetchVerifierKey });
  return (
    <Page title="Settings" about="The keys that open this authority, and those that it signs with.">
      <ApiKeysSection />
      <SigningKeysSection />
      <Section
        title="Verifier key"
        about="Keep a copy outside this server. It verifies receipts and exports offline. A kept checkpoint shows that the ledger has only grown since."
      >
        <Loaded query={verifier}>
          {(key) => (
            <>
              <Id name="verifier key">{key.trim()}</Id>
              <Group gap="xs">
                <Download size="xs" fileName="verifier-key.txt" content={() => key}>
                  Verifier key
                </Download>
                <Download
                  size="xs"
                  fileName="checkpoint.txt"
                  content={() => dataOf(client.GET('/v1/ledger/checkpoint', { parseAs: 'text' }))}
                >
                  Checkpoint
                </Download>
              </Group>
            </>
          )}
        </Loaded>
      </Section>
    </Page>
  );
}
