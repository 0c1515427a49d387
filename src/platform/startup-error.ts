/** A reason not to start, or not to run a command, that is shown as one line with no stack. */
export class StartupError extends Error {}

export function messageOf(error: unknown): string {
  // A host with several addresses fails with an AggregateError, whose own message is empty.
  if (error instanceof AggregateError) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
