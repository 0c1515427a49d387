/** Runs a policy's test cases through the commands that serve live calls. */
import { endAfter } from '../../lib/odrl/evaluate/calendar.js';
import type { Finding } from '../../lib/odrl/model.js';
import type { Reading } from '../../lib/odrl/read/read-policy.js';
import { canonicalAction } from '../../lib/odrl/vocabulary.js';
import { Refusal, REFUSALS } from '../../lib/refusal.js';
import { timestamp } from '../../lib/time.js';
import { recordPayment } from '../billing/payment.js';
import { fulfilDuty } from '../duties/duty.js';
import { type StepResult, unmetByAccount, unmetByResult } from './expectations.js';
import { type Case, type Cases, DEFAULT_ISSUER, DEFAULT_START, type CaseStep, timeFrom } from './format.js';
import { moneyFrom, SimulatedAgent } from './simulated-agent.js';
import { intentsByName, OWNER, Simulator } from './simulator.js';

export interface CaseResult {
  name: string;
  /** The first expectation that was not met, by its pointer in the cases file. */
  failure?: Finding;
}

/** The policy must have no faults against these intents; `review` tells. */
export async function runCases(reading: Reading, file: Cases): Promise<CaseResult[]> {
  const intents = intentsByName(file.intents);
  const results: CaseResult[] = [];
  for (const [position, testCase] of file.cases.entries()) {
    const start = timeFrom(testCase.start ?? file.start ?? DEFAULT_START);
    const simulator = new Simulator(file.issuer ?? DEFAULT_ISSUER, start, file.intents);
    const agent = new SimulatedAgent(simulator, await simulator.publish(reading), { ...file.agent, ...testCase.agent });
    const failure = new Run(simulator, agent, testCase, intents).firstFailure();
    results.push({
      name: testCase.name,
      failure: failure && { ...failure, pointer: `/cases/${position}${failure.pointer}` },
    });
  }
  return results;
}

/** One case, in a simulator of its own. */
class Run {
  constructor(
    private readonly simulator: Simulator,
    private readonly agent: SimulatedAgent,
    private readonly testCase: Case,
    private readonly intents: ReadonlyMap<string, string[]>,
  ) {}

  firstFailure(): Finding | undefined {
    for (const [position, step] of this.testCase.steps.entries()) {
      const failure =
        this.wait(step) ??
        this.act(step, position) ??
        unmetByAccount(step.expect ?? {}, this.simulator.state.accountOf(this.agent.id));
      if (failure) return { ...failure, pointer: `/steps/${position}${failure.pointer}` };
    }
    return undefined;
  }

  private wait({ at, after = 'PT0S' }: CaseStep): Finding | undefined {
    const { now } = this.simulator;
    const time = at === undefined ? endAfter(after)(now) : timeFrom(at);
    if (time < now) {
      const hint = 'Put the steps in order, or give the case an earlier `start`.';
      return { pointer: '/at', message: `The clock is already at ${timestamp(now)}, and cannot go back.`, hint };
    }
    this.agent.waitUntil(time);
    return undefined;
  }

  private act(step: CaseStep, position: number): Finding | undefined {
    const { call, declare, confirm, pay } = step;
    if (call !== undefined) return this.calls(this.intents.get(call)?.[0] ?? call, step);
    if (declare !== undefined) return this.fulfil(declare, step, undefined);
    if (confirm !== undefined) return this.fulfil(confirm, step, OWNER);
    if (pay !== undefined)
      recordPayment(this.simulator, this.agent.id, { ...moneyFrom(pay), reference: `step ${position}` }, OWNER);
    return undefined;
  }

  private calls(intentUid: string, step: CaseStep): Finding | undefined {
    const { repeat = 1, every, expect = {} } = step;
    for (let count = 1; count <= repeat; count++) {
      if (every !== undefined && count > 1) this.agent.waitUntil(endAfter(every)(this.simulator.now));
      const subject = repeat > 1 ? `call ${count} of ${repeat}` : 'the call';
      const failure = unmetByResult(expect, this.agent.call(intentUid, step), subject);
      if (failure) return failure;
    }
    return undefined;
  }

  /** Fulfils every open duty with this action. Unless the step says otherwise, that is expected to be accepted. */
  private fulfil(action: string, { expect = {} }: CaseStep, by: string | undefined): Finding | undefined {
    const open = this.agent.duties.filter(({ state }) => state !== 'fulfilled');
    const named = open.filter((duty) => duty.action === canonicalAction(action));
    if (!named.length) {
      const hint = `It owes ${open.map((duty) => duty.action).join(', ') || 'nothing'}.`;
      return {
        pointer: by ? '/confirm' : '/declare',
        message: `The agent does not owe "${action}" at this step.`,
        hint,
      };
    }
    const result: StepResult = { allowed: true, code: null, reasons: [], charges: [] };
    try {
      for (const { id } of named) fulfilDuty(this.simulator, this.agent.id, id, undefined, by);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      Object.assign(result, { allowed: false, code: REFUSALS[error.code].uim, reasons: [{ message: error.message }] });
    }
    return unmetByResult({ allowed: expect.code === undefined, ...expect }, result, 'the fulfilment');
  }
}
