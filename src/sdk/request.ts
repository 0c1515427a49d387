/** How the agent library and the guard form and repeat a request to the authority. Each has its own transport. */

type HeaderValues = Record<string, string>;

export const jsonHeaders = (bearer?: string): HeaderValues => ({
  'content-type': 'application/json',
  ...(bearer && { authorization: `Bearer ${bearer}` }),
});

/** A GET if there is no body, and otherwise a POST of a form or of JSON, which text is already. Both `fetch` and undici take the result. */
export function encodeRequest(
  headers: HeaderValues,
  body?: object | string,
): { method: 'GET' | 'POST'; headers: HeaderValues; body: string | undefined } {
  if (!body) return { method: 'GET', headers, body };
  if (typeof body === 'string') return { method: 'POST', headers, body };
  if (!(body instanceof URLSearchParams)) return { method: 'POST', headers, body: JSON.stringify(body) };
  const formHeaders = { ...headers, 'content-type': 'application/x-www-form-urlencoded' };
  return { method: 'POST', headers: formHeaders, body: body.toString() };
}

/** After each failure, `waitToRetry` either waits and gives true, or gives false to have the error thrown. */
export async function withRetries<Result>(
  attempt: () => Promise<Result>,
  waitToRetry: (error: unknown, tries: number) => false | Promise<boolean>,
): Promise<Result> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(await waitToRetry(error, tries))) throw error;
    }
  }
}
