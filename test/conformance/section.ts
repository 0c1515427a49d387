export interface Section {
  title: string;
  passed: number;
  total: number;
  /** Departures that are known, each with its reason. */
  notes: string[];
  /** Anything unexpected. One of these fails the run. */
  failures: string[];
}

/** Runs named checks, each of which throws when it does not hold. */
export async function sectionOf(title: string, checks: [string, () => unknown][]): Promise<Section> {
  const failures = [];
  for (const [name, check] of checks) {
    try {
      await check();
    } catch (error) {
      failures.push(`${name}: ${error.message}`);
    }
  }
  return { title, passed: checks.length - failures.length, total: checks.length, notes: [], failures };
}
