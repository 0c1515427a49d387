import { Refusal } from '../../lib/refusal.js';
import type { Pass } from './enforcer.js';
import type { Message } from './mcp-message.js';
import type { McpTransport } from './types.js';

const sessions = new WeakMap<McpTransport, Session>();

/** Watches what one transport answers, since a tool's error comes in a response whose status is 200. */
export class Session {
  /** The requests that await an answer, by id, each with its pass if it calls a tool. */
  private readonly open = new Map<unknown, Pass | undefined>();

  private constructor(
    readonly transport: McpTransport,
    private readonly agentId: string,
  ) {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      this.note(message as Message);
      return send(message, options);
    };
  }

  /** A session belongs to the first agent that uses it, or another agent could read results that it paid for. */
  static of(transport: McpTransport | undefined, agentId: string): Session {
    if (transport && !sessions.has(transport)) sessions.set(transport, new Session(transport, agentId));
    const session = transport && sessions.get(transport);
    if (session?.agentId === agentId) return session;
    throw new Refusal('not_found', 'There is no such session. Start a new one.');
  }

  /** Ids must be unique, or the error of a free request could refund a paid tool call with the same id. */
  expect({ id, method }: Message, pass: Pass | undefined): void {
    if (id === undefined || method === undefined) return;
    if (this.open.has(id)) throw new Refusal('malformed', 'Another request in this session has this `id`.');
    this.open.set(id, pass);
  }

  /** For a request that the transport has turned away. */
  forget({ id, method }: Message): void {
    if (method !== undefined) this.open.delete(id);
  }

  private note({ id, method, result, error }: Message): void {
    if (method !== undefined) return;
    this.open.get(id)?.settle(error !== undefined || result?.isError === true);
    this.open.delete(id);
  }
}
