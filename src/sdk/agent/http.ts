import { setTimeout } from 'node:timers/promises';
import { SECOND } from '../../lib/time.js';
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

/** Waits for a limit to pass, if it does by the deadline. */
export async function outwait(
  { blocker, retryAt }: AgentError,
  deadline: number,
  signal?: AbortSignal,
): Promise<boolean> {
  if (blocker !== 'limit' || !retryAt || retryAt.getTime() > deadline) return false;
  await setTimeout(Math.max(retryAt.getTime() - Date.now(), 0), undefined, { signal });
  return true;
}

/** For work that several calls share: one that gives up stops waiting, and the work goes on. */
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

export interface Question {
  body?: object;
  token?: string;
}

/** A request to the authority that costs nothing. It is sent again only when it was turned away unread. */
export async function askForText(url: string, { body, token }: Question = {}): Promise<string> {
  const deadline = Date.now() + AUTHORITY_TIMEOUT;
  for (let tries = 1; ; tries++) {
    let refusal: AgentError;
    try {
      const response = await fetch(url, {
        method: body ? 'POST' : 'GET',
        headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
        body: body && JSON.stringify(body),
        // A token or a signed policy goes nowhere else.
        redirect: body || token ? 'error' : 'follow',
        signal: AbortSignal.timeout(AUTHORITY_TIMEOUT),
      });
      if (response.ok) return await response.text();
      const { status } = response;
      refusal = (await refusalIn(response)) ?? new AgentError('service', `${url} answered ${status}.`, { status });
    } catch (cause) {
      throw noAnswer(url, cause);
    }
    if (tries === TRIES || !(await outwait(refusal, deadline))) throw refusal;
  }
}

export async function ask<Reply>(url: string, question?: Question): Promise<Reply> {
  const text = await askForText(url, question);
  try {
    return JSON.parse(text) as Reply;
  } catch (cause) {
    throw new AgentError('service', `${url} did not answer with JSON.`, { cause });
  }
}
