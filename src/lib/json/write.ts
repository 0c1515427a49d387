import { Refusal } from '../refusal.js';
import type { Steps } from '../steps.js';

const CHUNK_LENGTH = 64 * 1024;

/** The bytes of `JSON.stringify(object)`. Each item of a list among its members is a step, as lists are what grows. */
export function* jsonInSteps(object: object, mostBytes = Infinity): Steps<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  let pending = '';
  for (const piece of piecesOf(object)) {
    pending += piece;
    if (pending.length < CHUNK_LENGTH) continue;
    const chunk = Buffer.from(pending);
    chunks.push(chunk);
    bytes += chunk.length;
    pending = '';
    if (bytes > mostBytes) throw new Refusal('too_large', `The answer would be larger than ${mostBytes} bytes.`);
    yield;
  }
  return Buffer.concat([...chunks, Buffer.from(pending)]);
}

function* piecesOf(object: object): Generator<string> {
  yield '{';
  const members = Object.entries(object).filter(([, value]) => value !== undefined);
  for (const [place, [name, value]] of members.entries()) {
    yield `${place ? ',' : ''}${JSON.stringify(name)}:`;
    if (Array.isArray(value)) {
      yield '[';
      for (const [position, item] of value.entries()) yield (position ? ',' : '') + JSON.stringify(item ?? null);
      yield ']';
    } else yield JSON.stringify(value);
  }
  yield '}';
}
