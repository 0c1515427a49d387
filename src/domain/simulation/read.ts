/** Reads the files that go with a policy: its cases, and a list of intents. */
import { parseJson, type ParsedJson } from '../../lib/json/parse.js';
import type { Position } from '../../lib/json/source-map.js';
import type { Finding } from '../../lib/odrl/model.js';
import { caseFaults, intentFaults, under } from './case-faults.js';
import { Cases, IntentList, type IntentSpec } from './format.js';
import { shapeFaults } from './shape-faults.js';

export interface Read<Value> {
  /** `undefined` exactly when there are faults. */
  value: Value | undefined;
  faults: Finding[];
  /** Adds line and column. */
  place: (finding: Finding) => Finding;
}

/** A member that is missing is placed at what should hold it. */
const nearest = (json: ParsedJson, pointer: string): Position | undefined =>
  json.locate(pointer) ?? (pointer ? nearest(json, pointer.slice(0, pointer.lastIndexOf('/'))) : undefined);

/** Each check runs only if those before it found nothing, so it can rely on them. */
function checked<Value>(json: ParsedJson, value: Value, ...checks: (() => Iterable<Finding>)[]): Read<Value> {
  const place = (finding: Finding): Finding => ({ ...finding, ...nearest(json, finding.pointer) });
  let faults = json.faults;
  for (const check of checks) if (!faults.length) faults = Array.from(check(), place);
  return { value: faults.length ? undefined : value, faults, place };
}

export function readCases(text: string): Read<Cases> {
  const json = parseJson(text);
  const cases = json.value as Cases;
  return checked(
    json,
    cases,
    () => shapeFaults(Cases, cases),
    () => caseFaults(cases),
  );
}

/** A bare list, an agents.json, or the answer of `GET /v1/intents`. */
export function readIntents(text: string): Read<IntentSpec[]> {
  const json = parseJson(text);
  const holder = Object(json.value) as Record<string, unknown>;
  const key = ['intents', 'items'].find((name) => name in holder);
  const intents = (key ? holder[key] : json.value) as IntentSpec[];
  const at = key ? `/${key}` : '';
  return checked(
    json,
    intents,
    () => shapeFaults(IntentList, intents, at),
    () => under(at, intentFaults(intents)),
  );
}
