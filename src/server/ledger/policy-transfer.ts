/**
 * Carries a policy's model between threads. Copying it in one piece would hold up the deciding thread, so it is written
 * as many values that can be read one by one. V8 keeps what they share shared, so the last value, the policy itself, is
 * little but references to the others.
 */
import { Deserializer, Serializer } from 'node:v8';
import type { Policy } from '../../lib/odrl/model.js';
import type { Steps } from '../../lib/steps.js';

const LONG_LIST = 100;

export function packPolicy(policy: Policy): Uint8Array {
  const rules = [...policy.permissions, ...policy.prohibitions, ...policy.obligations];
  const lists = new Set(
    rules.flatMap<object[]>(({ targets, assignees, constraints }) => [targets, assignees, constraints]),
  );
  const values = [...[...lists].filter(({ length }) => length > LONG_LIST).flat(), ...rules, policy];
  const serializer = new Serializer();
  serializer.writeHeader();
  serializer.writeUint32(values.length);
  for (const value of values) serializer.writeValue(value);
  return serializer.releaseBuffer();
}

export function* unpackPolicy(bytes: Uint8Array): Steps<Policy> {
  const deserializer = new Deserializer(bytes);
  deserializer.readHeader();
  for (let left = deserializer.readUint32(); left > 1; left--) {
    deserializer.readValue();
    yield;
  }
  return deserializer.readValue() as Policy;
}
