import { pino } from 'pino';

/** JSON lines on standard error. Never pass it a request, whose headers and body hold secrets. */
export const log = pino(
  {
    base: undefined,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    // A database error carries its statement's parameters, so only these members are kept.
    serializers: { err: ({ name, message, stack }: Error) => ({ name, message, stack }) },
  },
  pino.destination({ fd: 2, sync: true }),
);
