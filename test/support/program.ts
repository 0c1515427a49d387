import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { resolve } from 'node:path';

export const MAIN = resolve(process.env.TEST_BUILD ?? 'dist', 'src/main.js');

const inherited = Object.entries(process.env).filter(([name]) => !/^(PAT_|DATABASE_URL$|HOST$|PORT$)/.test(name));

export function launch(args, env = {}, nodeOptions = []) {
  const child = spawn(process.execPath, [...nodeOptions, env.TEST_MAIN ?? MAIN, ...args], {
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  return { child, output, ended };
}

export const run = (args, env = {}) => launch(args, env).ended;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((done) => server.close(done));
  return port;
}
