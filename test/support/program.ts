import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { resolve } from 'node:path';

export const MAIN = resolve(process.env.TEST_BUILD ?? 'dist', 'src/main.js');

/**
 * A test's process is too short-lived to gain from optimising the embedded store's WebAssembly, or from starting with a
 * small heap. What runs `dist`, such as the benchmark, keeps V8's defaults.
 */
export const QUICK_START = process.env.TEST_BUILD
  ? [
      '--no-wasm-tier-up',
      '--no-wasm-dynamic-tiering',
      '--wasm-lazy-validation',
      '--min-semi-space-size=16',
      '--initial-old-space-size=256',
    ]
  : [];

const inherited = Object.entries(process.env).filter(([name]) => !/^(PAT_|DATABASE_URL$|HOST$|PORT$)/.test(name));

export function launch(args, env = {}, nodeOptions = []) {
  const child = spawn(process.execPath, [...QUICK_START, ...nodeOptions, env.TEST_MAIN ?? MAIN, ...args], {
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  return { child, output, ended };
}

export const run = (args, env = {}) => launch(args, env).ended;

const listens = (socket) =>
  once(socket, 'listening').then(
    () => true,
    () => false,
  );

/**
 * A port that stays free while a server starts or restarts, whatever other tests do. It is below those that systems hand
 * out, and this process claims it from the others by holding the UDP port of the same number.
 */
export async function freePort() {
  for (let tries = 0; tries < 100; tries++) {
    const port = randomInt(20_000, 32_000);
    const claim = createSocket('udp4').bind(port, '127.0.0.1').unref();
    const probe = createServer();
    if ((await listens(claim)) && (await listens(probe.listen(port, '127.0.0.1')))) {
      await new Promise((done) => probe.close(done));
      return port;
    }
    claim.close();
  }
  throw new Error('No port is free.');
}

/** Settings for a program whose Node has no lists of currencies and time zones. */
export const WITHOUT_NODE_LISTS = {
  NODE_OPTIONS: `--require ${JSON.stringify(resolve('test/support/without-node-lists.cjs'))}`,
};
