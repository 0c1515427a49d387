/** What must hold of the answer to any request. */
import { Ajv } from 'ajv';
import { PROBLEM_DETAILS } from '../../src/server/http/error-shapes.js';

const ajv = new Ajv({ strict: false, validateFormats: false });

/** Past these, a server may answer and hang up while the request is still being written. */
const LARGEST = { head: 16_000, body: 60_000 };

/** These come before the router has chosen a route, or when it has none. */
const UNROUTED = /There is no route|is not a valid url component|exceeding the max param length|HTTP request/;

export function judgeAnswer(route, request, answer) {
  if (!answer) {
    const head = request.path.length + request.headers.join().length;
    expect(head > LARGEST.head || request.body?.length > LARGEST.body).toBe(true);
    return;
  }
  const { status, type, text } = answer;
  // A gateway's own mistake is not the agent's, and is answered as an outage.
  if (!text.includes('gateway is set up wrongly')) expect(status).toBeLessThan(500);
  if (status < 400) return;
  const shape = (!UNROUTED.test(text) && route.errors) || PROBLEM_DETAILS;
  expect(type).toBe(shape.type);
  const fits = ajv.compile(shape.schema);
  expect(fits(JSON.parse(text)) || fits.errors).toBe(true);
}

export const isDenial = ({ kind, allowed }) => kind === 'decision' && !allowed;
