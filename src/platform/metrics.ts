import { Counter, Gauge, Histogram } from 'prom-client';

const SECONDS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5];

let queue = { size: 0 };

export const watchQueue = (waiting: { size: number }): void => void (queue = waiting);

/** What this process has counted since it started. No label holds an agent, an intent or anything else unbounded. */
export const metrics = {
  decisions: new Counter({
    name: 'pat_decisions_total',
    help: 'Calls decided, by `code`: `allowed` or the denial. Those with no valid token count too; dry runs and repeats do not.',
    labelNames: ['code'],
  }),
  decisionTime: new Histogram({
    name: 'pat_decision_duration_seconds',
    help: 'From the question to its committed answer.',
    buckets: SECONDS,
  }),
  refusals: new Counter({
    name: 'pat_refusals_total',
    help: 'Requests answered with an error, by `code`, those with no valid key among them.',
    labelNames: ['code'],
  }),
  groupSize: new Histogram({
    name: 'pat_ledger_group_size',
    help: 'Commands in one round trip to the database.',
    buckets: [1, 2, 5, 10, 20, 50, 100, 250, 1000],
  }),
  groupTime: new Histogram({
    name: 'pat_ledger_group_duration_seconds',
    help: 'The time to run and commit one group.',
    buckets: SECONDS,
  }),
  queueDepth: new Gauge({
    name: 'pat_ledger_queue_depth',
    help: 'Commands waiting for the next group.',
    collect() {
      this.set(queue.size);
    },
  }),
  failedGroups: new Counter({
    name: 'pat_ledger_failures_total',
    help: 'Groups that failed because the database was away or could not be written.',
  }),
  takeovers: new Counter({
    name: 'pat_ledger_takeovers_total',
    help: 'Times this replica found that another had written, and caught up with it.',
  }),
};

// Prometheus sees no increase in a series' first sample, and an alert waits for this one.
metrics.refusals.inc({ code: 'internal' }, 0);
