import { execFile, type ChildProcess } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
export const SECONDS = Number(process.env.BENCH_SECONDS ?? 4);

/** A request with no body, and with its own path and further headers. */
export interface Get {
  path: string;
  headers: Record<string, string>;
}

export interface Load {
  url: string;
  /** Text is posted to `url`. */
  bodies: (string | Get)[];
  headers?: Record<string, string>;
  connections: number;
  seconds?: number;
  /** No body may be sent twice, so the run ends early if they run out. */
  once?: boolean;
}

export interface Run {
  requests: number;
  rate: number;
  /** Milliseconds. */
  p50: number;
  p99: number;
  /** Microseconds a request, of every process but the load generator. */
  cpu: number;
}

const busyMilliseconds = (): number =>
  cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys + times.irq, 0);

function inHttp({ host, pathname, search }: URL, body: string | Get, shared: Load['headers']): string {
  const head = (line: string, headers: object): string =>
    [`${line} HTTP/1.1`, ...Object.entries({ host, ...headers }).map((header) => header.join(': ')), '\r\n'].join(
      '\r\n',
    );
  if (typeof body !== 'string') return head(`GET ${body.path}`, { ...shared, ...body.headers });
  const content = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  return head(`POST ${pathname}${search}`, { ...content, ...shared }) + body;
}

/** One run of `wrk`, which takes far less of the shared processors than a generator in Node. Any failed request fails it. */
export async function load(
  folder: string,
  { url, bodies, headers, connections, seconds = SECONDS, once }: Load,
): Promise<Run> {
  const file = join(folder, 'requests');
  const target = new URL(url);
  writeFileSync(file, bodies.map((body) => `${inHttp(target, body, headers)}\0`).join(''));
  const flags = [
    '-t1',
    `-c${connections}`,
    `-d${seconds}s`,
    '--timeout',
    '10s',
    '-s',
    join(import.meta.dirname, 'load.lua'),
  ];
  const before = busyMilliseconds();
  const { stdout } = await promisify(execFile)('wrk', [...flags, url, '--', file, once ? 'once' : 'again']);
  const { requests, seconds: took, p50, p99, errors, ownCpu } = JSON.parse(stdout.trim().split('\n').at(-1) ?? '');
  if (errors) throw new Error(`${errors} of ${requests} requests to ${url} failed.`);
  if (once && requests >= bodies.length - connections)
    throw new Error(`The run used all ${bodies.length} bodies, so its rate is too low.`);
  return {
    requests,
    rate: requests / took,
    p50,
    p99,
    cpu: ((busyMilliseconds() - before - ownCpu * 1000) * 1000) / requests,
  };
}

export const inBatches = <Item>(items: Item[], size: number): Item[][] =>
  Array.from({ length: items.length / size }, (_, number) => items.slice(number * size, (number + 1) * size));

/** A run whose requests each held this many calls, counted in calls. */
export const perCall = (run: Run, size: number): Run => ({
  ...run,
  requests: run.requests * size,
  rate: run.rate * size,
  cpu: run.cpu / size,
});

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;

export const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

export function show(name: string, text: string): void {
  console.log(`  ${name.padEnd(52)}${text}`);
}

/** Prints the medians of some runs, with the spread of their rates, and gives the median rate. */
export function showRuns(name: string, runs: Run[]): number {
  const of = (member: keyof Run): number => median(runs.map((run) => run[member]));
  const rates = runs.map(({ rate }) => rate);
  const spread = `${figure(Math.min(...rates))} to ${figure(Math.max(...rates))}`;
  show(
    name,
    `${figure(of('rate'))} /s (${spread}), p50 ${figure(of('p50'))} ms, p99 ${figure(of('p99'))} ms, CPU ${figure(of('cpu'))} µs`,
  );
  return of('rate');
}

/** Warms each side up, then lets them take turns, and gives their median rates. */
export async function alternate(sides: Record<string, () => Promise<Run>>): Promise<number[]> {
  const runs = new Map(Object.keys(sides).map((name) => [name, [] as Run[]]));
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [name, side] of Object.entries(sides)) runs.get(name)?.push(await side());
  }
  return [...runs].map(([name, all]) => showRuns(name, all.slice(1)));
}

/** Prints the median time of some calls, one after another. */
export async function time(name: string, count: number, call: (round: number) => Promise<unknown>): Promise<void> {
  const times: number[] = [];
  for (let round = 0; round < count; round++) {
    const start = performance.now();
    await call(round);
    times.push(performance.now() - start);
  }
  show(name, `${figure(median(times))} ms${count > 1 ? ` (slowest ${figure(Math.max(...times))})` : ''}`);
}

/** Megabytes that a process has in memory now (`VmRSS`), or had at most (`VmHWM`). */
export function memoryOf(pid: number, measure: 'VmRSS' | 'VmHWM'): number {
  return Number(new RegExp(`${measure}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
}

/** Waits for a command to end, and adds the most megabytes that it had in memory. */
export async function withPeakMemory<Result>({
  child,
  ended,
}: {
  child: ChildProcess;
  ended: Promise<Result>;
}): Promise<Result & { peak: number }> {
  let peak = 0;
  const watch = setInterval(
    () => child.exitCode === null && (peak = Math.max(peak, memoryOf(child.pid, 'VmHWM'))),
    200,
  );
  const result = await ended.finally(() => clearInterval(watch));
  return { ...result, peak };
}
