import type { Overview } from '../api/types';

export const stepsDone = ({
  service_described,
  intents,
  policies,
  agents,
  call_allowed,
}: Overview['setup']): boolean[] => [service_described, intents > 0, policies > 0, agents > 0, call_allowed];
