/** What is wrong with cases of the right shape. Above all, it refuses whatever a run would silently ignore. */
import { CONTEXT_BYTES } from '../decisions/authorize.js';
import { clip, quoteAsJson } from '../../lib/odrl/evaluate/show.js';
import type { Finding } from '../../lib/odrl/model.js';
import { Refusal } from '../../lib/refusal.js';
import {
  callMembers,
  DEFAULT_ISSUER,
  MOST_CALLS,
  TIME_FORM,
  timeFrom,
  type Case,
  type Cases,
  type IntentSpec,
  type CaseStep,
} from './format.js';
import { intentsByName, Simulator } from './simulator.js';

type Intents = ReadonlyMap<string, string[]>;

const STEP_ACTIONS = ['call', 'declare', 'confirm', 'pay'] as const;

export function* caseFaults(file: Cases): Generator<Finding> {
  const intents = intentsByName(file.intents);
  yield* under('/intents', intentFaults(file.intents));
  yield* timeFaults('/start', file.start);
  for (const [position, testCase] of file.cases.entries())
    yield* under(`/cases/${position}`, faultsOfCase(testCase, intents));
  const calls = file.cases.flatMap(({ steps }) => steps).reduce((sum, { repeat = 1 }) => sum + repeat, 0);
  if (calls > MOST_CALLS)
    yield { pointer: '/cases', message: `The cases take ${calls} steps, with repeats. The most is ${MOST_CALLS}.` };
}

/** What registering the intents would refuse. */
export function* intentFaults(intents: readonly IntentSpec[]): Generator<Finding> {
  const simulator = new Simulator(DEFAULT_ISSUER, 0);
  for (const [position, intent] of intents.entries()) {
    if (simulator.state.intents.of().has(intent.intent_uid)) {
      yield { pointer: `/${position}/intent_uid`, message: 'An earlier intent has the same UID.' };
    }
    try {
      simulator.register(intent);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      yield* under(`/${position}`, error.details.errors ?? []);
    }
  }
}

export function* under(pointer: string, findings: Iterable<Finding>): Generator<Finding> {
  for (const finding of findings) yield { ...finding, pointer: pointer + finding.pointer };
}

function* timeFaults(pointer: string, time: string | undefined): Generator<Finding> {
  if (time !== undefined && Number.isNaN(timeFrom(time)))
    yield { pointer, message: `${quoteAsJson(time)} is not ${TIME_FORM}.` };
}

function* faultsOfCase({ start, steps }: Case, intents: Intents): Generator<Finding> {
  yield* timeFaults('/start', start);
  for (const [position, step] of steps.entries()) {
    yield* under(`/steps/${position}`, [...stepFaults(step), ...callFaults(step, intents), ...expectationFaults(step)]);
  }
  if (!steps.some(({ expect, call }) => expect ?? call)) {
    yield { pointer: '/steps', message: 'This case expects nothing.', hint: 'Give a step an "expect".' };
  }
}

function* stepFaults(step: CaseStep): Generator<Finding> {
  const [action, another] = STEP_ACTIONS.filter((name) => name in step);
  if (another)
    yield {
      pointer: `/${another}`,
      message: `A step cannot both "${action ?? ''}" and "${another}".`,
      hint: 'Make it two steps.',
    };
  if (!Object.keys(step).length) yield { pointer: '', message: 'This step is empty.' };
  if ('at' in step && 'after' in step) yield { pointer: '/after', message: 'A step takes "at" or "after", not both.' };
  yield* timeFaults('/at', step.at);
}

function* callFaults(step: CaseStep, intents: Intents): Generator<Finding> {
  const { call, context = {} } = step;
  if (call === undefined) {
    const strays = Object.keys(callMembers).filter((name) => name in step);
    for (const name of strays) yield { pointer: `/${name}`, message: `"${name}" goes with "call".` };
    return;
  }
  const uids = intents.get(call) ?? [];
  if (!uids.length)
    yield { pointer: '/call', message: `No intent in "intents" has the name or UID ${quoteAsJson(call)}.` };
  if (uids.length > 1) {
    yield {
      pointer: '/call',
      message: `Several intents have the name ${quoteAsJson(call)}.`,
      hint: `Use a UID: ${clip(uids.join(', '))}.`,
    };
  }
  if ('every' in step && !('repeat' in step)) yield { pointer: '/every', message: '"every" goes with "repeat".' };
  if (Buffer.byteLength(JSON.stringify(context)) > CONTEXT_BYTES) {
    yield { pointer: '/context', message: `A server refuses a context of more than ${CONTEXT_BYTES} bytes.` };
  }
}

function* expectationFaults({ call, declare, confirm, expect }: CaseStep): Generator<Finding> {
  const { allowed, code, charges } = expect ?? {};
  const expectsDecision = allowed !== undefined || code !== undefined;
  if (call !== undefined && !expectsDecision) {
    yield {
      pointer: expect ? '/expect' : '',
      message: 'A call must expect a verdict.',
      hint: 'Put "allowed" or "code" in "expect".',
    };
  } else if (expect && !Object.keys(expect).length) {
    yield { pointer: '/expect', message: 'This expects nothing.' };
  }
  if (allowed && code) yield { pointer: '/expect/code', message: 'What is allowed has no code.' };
  if (charges && call === undefined) yield { pointer: '/expect/charges', message: 'Only a call is charged.' };
  if (expectsDecision && (call ?? declare ?? confirm) === undefined) {
    yield { pointer: '/expect', message: 'Only "call", "declare" and "confirm" have a verdict.' };
  }
}
