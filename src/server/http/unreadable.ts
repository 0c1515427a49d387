import { maxHeaderSize, STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import type { ConnectionError } from 'fastify';
import { Refusal } from '../../lib/refusal.js';
import { metrics } from '../../platform/metrics.js';
import { PROBLEM_DETAILS, problemOf } from './error-shapes.js';

const CAUSES: Partial<Record<string, [status: number, message: string]>> = {
  HPE_HEADER_OVERFLOW: [431, `The HTTP request's URL and headers are longer than ${maxHeaderSize} bytes.`],
  ERR_HTTP_REQUEST_TIMEOUT: [408, 'The HTTP request took too long to arrive.'],
};

/**
 * Answers what Node cannot read as HTTP, and hangs up. Fastify's own answer leaves out `Connection: close`, so a proxy
 * would send another caller's request down the closed connection.
 */
export function refuseUnreadable({ code }: ConnectionError, socket: Socket): void {
  if (socket.writable && code !== 'ECONNRESET') {
    const [status, message] = CAUSES[code] ?? [400, `The HTTP request is malformed (${code}).`];
    metrics.refusals.inc({ code: 'malformed' });
    const body = JSON.stringify({ ...problemOf(new Refusal('malformed', message)), status });
    const head = [
      `HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}`,
      'Connection: close',
      `Content-Type: ${PROBLEM_DETAILS.type}`,
      `Content-Length: ${Buffer.byteLength(body)}`,
    ];
    socket.write([...head, '', body].join('\r\n'));
  }
  socket.destroy();
}
