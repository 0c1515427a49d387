/** Run on a worker thread when their input is large. Nothing parsed is given back, as copying it costs as much as parsing. */

import canonicalize from 'canonicalize';
import { type Fault, Refusal } from '../../../lib/refusal.js';
import type { BackendResult, FirstSchemaOutcome } from '../../../store/entities/uai.js';
import type { Execution } from '../../execution/executor.service.js';
import { refuseUnstorable } from '../../http/body.js';
import { conformanceResult, type ReplySource } from './codec/compose.js';
import { readRequest, type Received } from './codec/request.js';
import { resultOf } from './codec/result.js';
import { validate } from './codec/validate.js';

export interface Incoming {
  text: string;
  now: number;
  mediaType?: string;
  traceparent?: string;
}

export interface ReadMessage extends Omit<Received, 'call'> {
  call: Execution;
  /** Not thrown, so that its refusal can name the message's conversation. */
  unstorable?: Fault;
}

export interface Encoded {
  status: number;
  result: Uint8Array;
}

export function read({ text, now, ...http }: Incoming): ReadMessage {
  const received = readRequest(text, now, http);
  const { parameters } = received.call;
  const message = { ...received, call: { ...received.call, parameters: JSON.stringify(parameters) } };
  try {
    refuseUnstorable({ body: { parameters } });
    return message;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...message, unstorable: error.details.errors?.[0] };
  }
}

export const conformance = ({ text, now, mediaType, from }: Incoming & { from: ReplySource }): string =>
  JSON.stringify(conformanceResult(validate(text, now, mediaType), from));

export function encode(reply: { status: number; contentType?: string; body: Uint8Array }): Encoded {
  const { buffer, byteOffset, length } = reply.body;
  return encoded(resultOf(reply.status, reply.contentType, Buffer.from(buffer, byteOffset, length)));
}

export function convert(text: string): Encoded | { failure: string } {
  const outcome = JSON.parse(text) as FirstSchemaOutcome;
  return 'failure' in outcome ? outcome : encoded(outcome.result);
}

const encoded = (result: BackendResult): Encoded => ({
  status: result.status,
  result: Buffer.from(canonicalize(result) ?? ''),
});
