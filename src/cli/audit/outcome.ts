import { AuditFault, type FaultKind } from '../../domain/kernel/audit-fault.js';
import { StartupError } from '../../platform/startup-error.js';
import { show } from '../print.js';

export interface AuditResult {
  ok: boolean;
  /** For people. The other members are for `--json`. */
  lines: string[];
  [member: string]: unknown;
}

const HEADINGS: Record<FaultKind, string> = {
  altered: 'ALTERED',
  decided_wrongly: 'DECIDED WRONGLY',
  incomplete: 'INCOMPLETE',
};

export const faultLine = ({ kind, record, message }: AuditFault): string =>
  `${HEADINGS[kind]}${record === null ? '' : ` at record ${record}`}. ${message}`;

/** Prints what an audit command found, and makes the exit code 0 only if all holds. */
export async function conclude(json: boolean | undefined, work: () => Promise<AuditResult>): Promise<void> {
  const { lines, ...result } = await work().catch((error: unknown): AuditResult => {
    if (error instanceof AuditFault)
      return {
        ok: false,
        lines: [faultLine(error)],
        finding: error.kind,
        record: error.record,
        message: error.message,
      };
    // A file that cannot be read or written.
    throw (error as NodeJS.ErrnoException).syscall ? new StartupError((error as Error).message) : error;
  });
  show({ json }, result, lines);
  if (!result.ok) process.exitCode = 1;
}
