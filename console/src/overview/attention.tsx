import { SimpleGrid, Text } from '@mantine/core';
import type { Overview } from '../api/types';
import { count, label, plural } from '../ui/format';
import { AgentLink, To } from '../ui/links';
import { Notice } from '../ui/status';
import { Timestamp } from '../ui/values';

/** Items that need the owner's action. The chosen period does not filter them. */
export function Attention({ awaiting_approval: waiting, overdue_duties: overdue }: Overview) {
  if (!waiting.count && !overdue.count)
    return <Notice tone="plain">No agent awaits approval, and no duty is overdue.</Notice>;
  return (
    <SimpleGrid cols={{ base: 1, sm: waiting.count && overdue.count ? 2 : 1 }} spacing="lg">
      {waiting.count > 0 && (
        <Notice tone="info" title={`${plural(waiting.count, 'agent awaits', 'agents await')} approval`}>
          <Text>
            {waiting.items.map(({ agent_id }) => agent_id).join(', ')}
            {waiting.count > waiting.items.length && ` and ${count(waiting.count - waiting.items.length)} more`}.{' '}
            <To path="/agents">See the requests</To>
          </Text>
        </Notice>
      )}
      {overdue.count > 0 && (
        <Notice tone="warn" title={`${plural(overdue.count, 'duty is', 'duties are')} overdue`}>
          {overdue.items.map(({ id, agent_id, action, due_at }) => (
            <Text key={id}>
              <AgentLink id={agent_id} tab="duties" />: {label(action)}
              {due_at && (
                <>
                  , due <Timestamp at={due_at} />
                </>
              )}
            </Text>
          ))}
          {overdue.count > overdue.items.length && (
            <Text>
              <To path="/agents?tab=duties&state=violated">See them all</To>
            </Text>
          )}
        </Notice>
      )}
    </SimpleGrid>
  );
}
