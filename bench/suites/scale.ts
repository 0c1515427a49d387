import { Deployment } from '../deployment.js';
import { alternate, figure, memoryOf, show } from '../measure.js';

export default async function (): Promise<void> {
  await Deployment.run({ rules: 1000, agents: 100, tokens: 1000 }, (small) =>
    Deployment.run({ rules: 10_000, agents: 100, tokens: 1000 }, (manyRules) =>
      Deployment.run({ rules: 1000, agents: 100, tokens: 100_000 }, async (manyTokens) => {
        const calls = [small.calls(1000, false), manyRules.calls(10_000, false), manyTokens.calls(100_000, false)];
        // Long enough to go through all the tokens, each of which is checked once and then remembered.
        show(
          '100,000 tokens, each seen for the first time',
          `${figure((await manyTokens.authorize(calls[2], 128, 5)).rate)} /s`,
        );
        await manyTokens.authorize(calls[2], 128, 15);
        const [base, rules, tokens] = await alternate({
          '1,000 rules and 1,000 tokens': () => small.authorize(calls[0], 128),
          '10,000 rules': () => manyRules.authorize(calls[1], 128),
          '100,000 live tokens': () => manyTokens.authorize(calls[2], 128),
        });
        show('10,000 rules, against 1,000', `${figure(rules / base)}x`);
        show('100,000 tokens, against 1,000', `${figure(tokens / base)}x`);
        show(
          "the server's memory with 100,000 tokens",
          `${figure(memoryOf(manyTokens.authority.process.child.pid, 'VmRSS'))} MB`,
        );
      }),
    ),
  );
}
