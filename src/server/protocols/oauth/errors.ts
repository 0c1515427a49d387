import { Type } from '@sinclair/typebox';
import { Refusal, REFUSALS, type RefusalName } from '../../../lib/refusal.js';
import type { ErrorShape } from '../../http/error-shapes.js';

const BY_CODE: Partial<Record<RefusalName, string>> = {
  unauthenticated: 'invalid_client',
  signature_invalid: 'invalid_client',
  signature_stale: 'invalid_client',
  agent_suspended: 'invalid_client',
  forbidden: 'unauthorized_client',
  agreement_required: 'unauthorized_client',
  policy_ended: 'unauthorized_client',
  too_many_requests: 'temporarily_unavailable',
  unavailable: 'temporarily_unavailable',
  internal: 'server_error',
};

const BY_PARAMETER: Partial<Record<string, string>> = {
  scope: 'invalid_scope',
  resource: 'invalid_target',
  grant_type: 'unsupported_grant_type',
  response_type: 'unsupported_response_type',
};

const errorOf = ({ code, details }: Refusal): string =>
  BY_CODE[code] ?? BY_PARAMETER[details.errors?.[0]?.pointer.split('/')[1] ?? ''] ?? 'invalid_request';

/** RFC 6749, section 5.2. */
export const OAUTH_ERRORS: ErrorShape = {
  type: 'application/json',
  schema: Type.Object({ error: Type.String(), error_description: Type.String() }),
  statusOf({ code }) {
    const { status } = REFUSALS[code];
    return [401, 413, 429].includes(status) || status >= 500 ? status : 400;
  },
  // A challenge tells a stock client that its scheme was wrong, and hides the body from it.
  challenge: ({ headers }) =>
    /^(?:Basic|Bearer)\b/i.exec(headers.authorization ?? '')?.[0].concat(' realm="pat-authority"'),
  write: (refusal) => ({
    error: errorOf(refusal),
    // The RFC allows only printable ASCII, without `"` or `\`.
    error_description: refusal.message.replaceAll('"', "'").replace(/[^ -~]|\\/g, '?'),
  }),
};
