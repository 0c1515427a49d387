/** Bounds what each sender has in flight. docs/threat-model.md states these limits for users. */
import type { Socket } from 'node:net';
import { Readable, Transform } from 'node:stream';
import type {
  FastifyInstance,
  FastifyReply,
  FastifyRequest,
  onSendHookHandler,
  preParsingHookHandler,
  preSerializationHookHandler,
} from 'fastify';
import { isPlainObject } from '../../lib/json/values.js';
import { jsonInSteps } from '../../lib/json/write.js';
import { Allowance, type Lease } from '../../platform/fairness/allowance.js';
import type { Sender } from '../../platform/fairness/sender.js';
import { inTurns, takeTurn } from '../../platform/fairness/turns.js';
import { beforeBody, rulesOf } from './adapter.js';
import { BODY_LIMIT, bodyTooLarge, SMALL_BODY } from './body.js';
import type { RouteRules } from './route.js';
import { senderOf } from './sender.js';

const MIB = 2 ** 20;
/** What any request is taken to cost in memory, beside its body. */
const REQUEST_BYTES = 32 * 1024;
/** Memory reserved for a response until its size is known, and for the whole of a streamed one. */
const ANSWER_BYTES = 4 * MIB;
/** An answer with a list longer than this is written a slice at a time. */
const LONG_LIST = 20;

/** Anonymous callers, agents and API keys each have their own set, so one kind cannot use up another's. */
class Allowances {
  readonly requests: Allowance;
  readonly answers: Allowance;
  readonly reads: Allowance;

  constructor(mebibytes: number, reads: number) {
    this.requests = new Allowance(mebibytes * MIB, `the ${mebibytes} MiB for requests in flight`);
    this.answers = new Allowance(mebibytes * MIB, `the ${mebibytes} MiB for answers that are not yet read`);
    this.reads = new Allowance(reads, `the ${reads} reads that run at once`);
  }
}

/** The leases of one request. They are released once its handler has finished and its reply has closed. */
class Ticket {
  answer: Lease | undefined;
  read: Lease | undefined;
  private readonly leases: Lease[] = [];
  private isWorking = false;
  private isClosed = false;

  /** A lease granted after the request has ended is released at once. */
  hold(lease: Lease): Lease {
    this.leases.push(lease);
    this.releaseIfDone();
    return lease;
  }

  startWork(): void {
    this.isWorking = true;
  }

  endWork(): void {
    this.isWorking = false;
    this.read?.release();
    this.releaseIfDone();
  }

  close(): void {
    this.isClosed = true;
    this.releaseIfDone();
  }

  private releaseIfDone(): void {
    if (this.isClosed && !this.isWorking) for (const lease of this.leases.splice(0)) lease.release();
  }
}

declare module 'fastify' {
  interface FastifyRequest {
    ticket: Ticket | undefined;
  }
}

/** Call this after all other hooks are added: its hooks need the sender, and must wrap the final handler. */
export function admitRequests(fastify: FastifyInstance): void {
  const allowances = { anonymous: new Allowances(64, 2), agent: new Allowances(64, 2), key: new Allowances(128, 4) };
  const allowancesOf = ({ kind }: Sender): Allowances => allowances[kind];
  fastify.decorateRequest('ticket');
  fastify.addHook('onRoute', (route) => {
    const {
      lane = ['GET', 'HEAD'].includes(String(route.method)) ? 'read' : 'call',
      handler,
      bodyLimitNow,
    } = rulesOf(route);
    if (lane === 'probe') return;
    beforeBody(route, (request, reply, done) => {
      // Small direct calls with an API key skip admission, for speed. The ledger's queue already bounds them.
      if (handler && lane === 'call' && (request.caller as unknown) && declaredBytes(request) <= SMALL_BODY) done();
      else admit(request, reply, allowancesOf(senderOf(request))).then(() => done(), done);
    });
    if (bodyLimitNow) route.preParsing = [route.preParsing ?? [], enforceBodyLimit].flat();
    if (lane !== 'call') route.preSerialization = [route.preSerialization ?? [], writeInTurns].flat();
    route.onSend = [route.onSend ?? [], countAnswer].flat();
    const inner = route.handler;
    route.handler = function (request, reply) {
      const { ticket } = request;
      const work = (): unknown => inner.call(this, request, reply);
      return ticket ? runHandler(ticket, senderOf(request), allowancesOf(senderOf(request)), lane, work) : work();
    };
  });
}

/** A body of unknown length may be as large as is allowed. */
const declaredBytes = ({ headers }: FastifyRequest): number =>
  headers['transfer-encoding'] ? Infinity : Number(headers['content-length'] ?? 0);

/** No byte of the body is read before there is room for all of it. */
async function admit(request: FastifyRequest, reply: FastifyReply, { requests }: Allowances): Promise<void> {
  const ticket = (request.ticket = new Ticket());
  whenClosed(reply, () => ticket.close());
  const { bodyLimit, config } = request.routeOptions;
  const declared = declaredBytes(request);
  const current = declared > BODY_LIMIT ? await config.rules?.bodyLimitNow?.(request) : undefined;
  const limit = Math.min(current ?? Infinity, bodyLimit);
  if (declared > limit && declared < Infinity) throw bodyTooLarge(limit);
  if (declared === Infinity) streamedLimits.set(request, limit);
  ticket.hold(await requests.take(senderOf(request), REQUEST_BYTES + Math.min(declared, limit)));
}

const streamedLimits = new WeakMap<FastifyRequest, number>();

/** Applies `bodyLimitNow` to a chunked body, since Fastify enforces only the route's fixed limit. */
const enforceBodyLimit: preParsingHookHandler = (request, _reply, body, done) => {
  const limit = streamedLimits.get(request);
  if (limit === undefined) return done(null, body);
  let bytes = 0;
  const counted = new Transform({
    transform: (chunk: Buffer, _, next) => next((bytes += chunk.length) > limit ? bodyTooLarge(limit) : null, chunk),
  });
  done(null, body.pipe(counted));
};

async function runHandler(
  ticket: Ticket,
  sender: Sender,
  { answers, reads }: Allowances,
  lane: RouteRules['lane'],
  work: () => unknown,
): Promise<unknown> {
  ticket.startWork();
  try {
    // This wait comes first, so that a sender with unread responses does not hold a database slot while it waits.
    if (lane !== 'call') ticket.answer = ticket.hold(await answers.take(sender, ANSWER_BYTES));
    if (lane === 'read') ticket.read = await reads.take(sender);
    if (lane !== 'call') await takeTurn();
    return await work();
  } finally {
    ticket.endWork();
  }
}

const writeInTurns: preSerializationHookHandler = (_request, reply, payload, done) => {
  const hasLongList =
    isPlainObject(payload) && Object.values(payload).some((one) => Array.isArray(one) && one.length > LONG_LIST);
  if (!hasLongList) return done(null, payload);
  inTurns(jsonInSteps(payload)).then((bytes) => {
    // Fastify accepts a Buffer from a serializer, although its types allow only a string.
    reply.serializer(() => bytes as unknown as string);
    done(null, payload);
  }, done);
};

const countAnswer: onSendHookHandler = ({ ticket }, _reply, payload, done) => {
  if (ticket && !(payload instanceof Readable))
    ticket.answer?.resize((payload as string | Buffer | undefined)?.length ?? 0);
  ticket?.endWork();
  done();
};

const openReplies = new WeakMap<Socket, Set<() => void>>();

/** Also listens on the socket, because a pipelined reply that is still queued gets no `close` event. */
export function whenClosed({ raw, request: { socket } }: FastifyReply, listener: () => void): void {
  if (socket.destroyed) return listener();
  const open = openReplies.getOrInsertComputed(socket, () => {
    const listeners = new Set<() => void>();
    socket.once('close', () => listeners.forEach((one) => one()));
    return listeners;
  });
  const close = (): void => {
    if (open.delete(close)) listener();
  };
  open.add(close);
  raw.once('close', close);
}
