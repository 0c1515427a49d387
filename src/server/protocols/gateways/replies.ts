/** What a gateway is told. A denial is written for the agent, to whom the gateway hands it on. */
import type { FastifyReply } from 'fastify';
import type { Answer } from '../../../domain/decisions/authorize.js';
import { scopeFor } from '../../../domain/tokens/scope.js';
import type { Reason } from '../../../domain/terms/call.js';
import { denialOf } from '../../../domain/decisions/reply.js';
import { escaped } from '../../../lib/json/values.js';
import { Refusal, REFUSALS } from '../../../lib/refusal.js';
import { UNSIGNED } from '../../../domain/terms/bill.js';
import { callHeaders } from '../../../domain/decisions/reply.js';
import { UIM_ERRORS } from '../uim/uim-route.js';

export const NGINX_PATH = '/gateways/nginx';

/** By default, nginx has 4 KB for all the headers of an answer. */
const LONGEST_ERROR_HEADER = 2500;

const UNSIGNABLE =
  'The policy asks for signed calls. A gateway does not show the authority the body, so no signature can be checked here. ' +
  'Send the call to /uim/execute.';

export const misconfigured = (cause: string): Refusal =>
  new Refusal('unavailable', `The service's gateway is set up wrongly, through no fault of the agent. ${cause}`);

/** Both are always sent: a gateway that finds one missing may pass on the agent's own. */
export const identityOf = ({
  agent_id,
  record,
}: Pick<Answer, 'agent_id' | 'record'>): Record<string, string | number> => ({
  'x-pat-agent': agent_id ?? '',
  'x-pat-record': record ?? '',
});

export function sendAnswer(reply: FastifyReply, answer: Answer, intentUid: string): void {
  reply.headers(identityOf(answer)).headers(callHeaders(answer, Date.now()));
  if (answer.code === null) {
    reply.send();
    return;
  }
  const denial = denialOf({ ...answer, reasons: answer.reasons.map(atGateway) });
  if (denial.code === 'out_of_scope') {
    reply.header('www-authenticate', `Bearer error="insufficient_scope", scope="${scopeFor(intentUid)}"`);
  }
  deny(reply, denial);
}

const atGateway = (reason: Reason): Reason =>
  reason.message === UNSIGNED.absent ? { ...reason, message: UNSIGNABLE } : reason;

export function deny(reply: FastifyReply, refusal: Refusal): void {
  const { code, details } = refusal;
  // nginx would turn a 400 or 404 into a 500, and an agent would take it for the backend's.
  const status = code === 'malformed' || code === 'intent_not_found' ? 403 : REFUSALS[code].status;
  // RFC 6750, section 3.1: a request with no token is given no error code.
  if (status === 401)
    reply.header('www-authenticate', code === 'token_missing' ? 'Bearer' : 'Bearer error="invalid_token"');
  if (details.retry_after !== undefined) reply.header('retry-after', details.retry_after);
  reply.code(status).header('cache-control', 'no-store').type(UIM_ERRORS.type);
  if (reply.request.routeOptions.url === NGINX_PATH) wrapForNginx(reply, refusal);
  reply.send(bodyOf(reply, refusal));
}

/** nginx drops the body and knows no denial but 401 and 403, so its configuration restores both from headers. */
function wrapForNginx(reply: FastifyReply, refusal: Refusal): void {
  const status = reply.statusCode;
  let error = inAscii(bodyOf(reply, refusal));
  if (error.length > LONGEST_ERROR_HEADER) {
    const brief = new Refusal(refusal.code, refusal.message.slice(0, 300), { record: refusal.details.record });
    error = inAscii(bodyOf(reply, brief));
  }
  reply.headers({ 'x-pat-status': status, 'x-pat-error': error });
  if (status === 402 || status === 429) reply.code(403);
}

const bodyOf = ({ request }: FastifyReply, refusal: Refusal): string =>
  JSON.stringify(UIM_ERRORS.write(refusal, request));

const inAscii = (json: string): string => json.replace(/[^ -~]/g, escaped);
