import { Refusal } from '../../lib/refusal.js';
import type { McpRequest } from './types.js';

/** The MCP SDK's own limit. */
const MOST_BYTES = 4 * 2 ** 20;

/** What the guard reads of a JSON-RPC message. */
export interface Message {
  id?: unknown;
  method?: unknown;
  params?: { name?: unknown; arguments?: unknown } | null;
  result?: { isError?: unknown };
  error?: unknown;
}

/** Parses a POST's single message. The transport gets the same object, so it cannot parse the body differently. */
export async function readMcpMessage(request: McpRequest): Promise<Message> {
  if (!request.readableEnded) request.rawBody = await bytesOf(request);
  const { body = request.rawBody } = request;
  const message = body instanceof Uint8Array || typeof body === 'string' ? parse(body) : body;
  if (typeof message === 'object' && message !== null && !Array.isArray(message)) return message;
  throw new Refusal('malformed', 'Send one JSON-RPC message in each request. A batch is not accepted.');
}

/** The tool that a message calls, if it calls one. */
export function toolIn({ id, method, params }: Message): { name: string; arguments?: unknown } | undefined {
  if (method !== 'tools/call') return undefined;
  if (id !== undefined && typeof params?.name === 'string') return { name: params.name, arguments: params.arguments };
  throw new Refusal('malformed', 'A tools/call needs an `id`, and the name of a tool in `params.name`.');
}

async function bytesOf(request: McpRequest): Promise<Uint8Array> {
  const tooLarge = (): Refusal => new Refusal('too_large', `The body is larger than ${MOST_BYTES / 2 ** 20} MiB.`);
  if (Number(request.headers['content-length']) > MOST_BYTES) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of request as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > MOST_BYTES) throw tooLarge();
      chunks.push(chunk);
    }
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal('malformed', 'The body was cut short.');
  }
  return Buffer.concat(chunks);
}

function parse(body: Uint8Array | string): unknown {
  try {
    return JSON.parse(typeof body === 'string' ? body : new TextDecoder().decode(body));
  } catch {
    throw new Refusal('malformed', 'The body is not JSON.');
  }
}
