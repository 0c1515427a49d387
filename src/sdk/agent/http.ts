import { setTimeout } from 'node:timers/promises';
import { SECOND } from '../../lib/time.js';
import { encodeRequest, jsonHeaders, withRetries } from '../request.js';
import type { UimError } from '../wire.js';
import { AgentError, errorFor } from './error.js';

/** How often one request is sent, at most. */
export const TRIES = 3;
const AUTHORITY_TIMEOUT = 30 * SECOND;

/** The refusal in a response, unless the response is the answer to a call that was allowed. */
export async function refusalIn(response: Response): Promise<AgentError | undefined> {
  const { status, headers } = response;
  if (status < 400 || !headers.get('content-type')?.includes('json')) return undefined;
  const body = (await response
    .clone()
    .json()
    .catch(() => null)) as { error?: Partial<UimError> | null } | null;
  const { code, message = '', details } = body?.error ?? {};
  if (typeof code !== 'string' || !code.startsWith('UIM-')) return undefined;
  // A backend's own error can look the same, and was charged. Only a refusal names the decision's record.
  const record = headers.get('x-pat-record');
  if (record && record !== String(details?.record)) return undefined;
  const seconds = Number(headers.get('retry-after'));
  return errorFor({ code, message, details }, status, seconds ? new Date(Date.now() + seconds * SECOND) : undefined);
}

/** Waits until a rate limit resets and gives true. Gives false at once for another error, or a reset after the deadline. */
export async function waitForReset(
  { blocker, retryAt }: AgentError,
  deadline: number,
  signal?: AbortSignal,
): Promise<boolean> {
  if (blocker !== 'limit' || !retryAt || retryAt.getTime() > deadline) return false;
  await setTimeout(Math.max(retryAt.getTime() - Date.now(), 0), undefined, { signal });
  return true;
}

/** Stops waiting when `signal` aborts, but does not cancel `work`, which other calls may be waiting for. */
export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal | null): Promise<Result> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export function noAnswer(url: string, cause: unknown, advice = ''): AgentError {
  const { message } = ((cause as Error).cause ?? cause) as Error;
  return new AgentError('service', `${new URL(url).origin} did not answer${message && ` (${message})`}.${advice}`, {
    cause,
  });
}

export interface AuthorityRequest {
  body?: object;
  token?: string;
}

/** For requests to the authority that cost nothing. One is repeated only after a rate limit has refused it. */
export function askForText(url: string, request: AuthorityRequest = {}): Promise<string> {
  const deadline = Date.now() + AUTHORITY_TIMEOUT;
  return withRetries(
    () => sendOnce(url, request),
    (error, tries) => tries < TRIES && waitForReset(error as AgentError, deadline),
  );
}

async function sendOnce(url: string, { body, token }: AuthorityRequest): Promise<string> {
  let response: Response;
  try {
    response = await fetch(url, {
      ...encodeRequest(jsonHeaders(token), body),
      // A redirect could send the token or the signed policy to another server.
      redirect: body || token ? 'error' : 'follow',
      signal: AbortSignal.timeout(AUTHORITY_TIMEOUT),
    });
    if (response.ok) return await response.text();
  } catch (cause) {
    throw noAnswer(url, cause);
  }
  const { status } = response;
  throw (await refusalIn(response)) ?? new AgentError('service', `${url} answered ${status}.`, { status });
}

export async function ask<Reply>(url: string, request?: AuthorityRequest): Promise<Reply> {
  const text = await askForText(url, request);
  try {
    return JSON.parse(text) as Reply;
  } catch (cause) {
    throw new AgentError('service', `${url} did not answer with JSON.`, { cause });
  }
}
