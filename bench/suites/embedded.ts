import { Deployment } from '../deployment.js';
import { alternate, time } from '../measure.js';
import { issueRun } from './issue.js';

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1000, agents: 100, tokens: 1000, embedded: true }, async (ours) => {
    const calls = ours.calls(1000, false);
    await alternate({
      'authorize, 128 connections': () => ours.authorize(calls, 128, 2),
      'authorize, a lone caller': () => ours.authorize(calls, 1, 1),
    });
    await time('stop and start on this store', 3, () => ours.authority.restart());
  });
  await Deployment.run({ rules: 1, agents: 100, tokens: 100, embedded: true }, async (ours) => {
    await alternate({ 'issue, 32 connections': () => issueRun(ours, 1) });
  });
}
