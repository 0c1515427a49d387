/** The authority did not answer, or could not. */
export class Unreachable extends Error {
  constructor(
    message: string,
    readonly mayHaveActed = true,
  ) {
    super(message);
  }
}

export function failureOf(asked: string, status: number, text: string): Error {
  const message = `${asked} answered ${status}: ${text.slice(0, 300)}`;
  return status < 500 ? new Error(message) : new Unreachable(message);
}
