import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { freePort } from '../support/program.js';
import { bearer, HOST, send } from './shop.js';

const PATH = [resolve('.tmp/gateways/bin'), process.env.PATH, '/usr/sbin'].join(delimiter);

/** What a system's own nginx.conf would provide. */
const NGINX_MAIN = `daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off;
  ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`).join(' ')}
  include nginx.conf;
}`;

/** The shipped files of each gateway, and its arguments in a folder that holds them. */
export const PROGRAMS = {
  nginx: { files: ['nginx.conf'], beside: { 'main.conf': NGINX_MAIN }, args: '-p . -e stderr -c main.conf' },
  caddy: { files: ['Caddyfile'], args: 'run --config Caddyfile' },
  traefik: { files: ['traefik.yml', 'traefik-routes.yml'], args: '--configFile traefik.yml' },
};

export const isInstalled = (name) => !spawnSync(name, ['-h'], { env: { PATH } }).error;

/** Runs a shipped configuration, with nothing changed but ports, paths and the key, unless a test gives `edit`. */
export async function startGateway(name, { authority, backend, key, edit = (text) => text }) {
  const { files, beside = {}, args } = PROGRAMS[name];
  const folder = mkdtempSync(join(tmpdir(), 'pat-gateway-'));
  const port = await freePort();
  const changes = {
    ':8080': `:${port}`,
    ':4000': `:${new URL(authority).port}`,
    ':3000': `:${new URL(backend).port}`,
    'examples/gateways': folder,
    ENFORCER_KEY: key,
  };
  for (const file of files) {
    const shipped = edit(readFileSync(join('examples/gateways', file), 'utf8'));
    writeFileSync(
      join(folder, file),
      shipped.replace(new RegExp(Object.keys(changes).join('|'), 'g'), (old) => changes[old]),
    );
  }
  for (const [file, content] of Object.entries(beside)) writeFileSync(join(folder, file), content);

  const child = spawn(name, args.split(' '), { cwd: folder, env: { PATH, HOME: folder } });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close');
  const gateway = {
    port,
    call: (pat, path, { headers, ...more } = {}) =>
      send(`http://127.0.0.1:${port}`, path, {
        ...more,
        headers: { host: `${HOST}:${port}`, authorization: bearer(pat), ...headers },
      }),
    async stop() {
      child.kill('SIGKILL');
      await ended;
      rmSync(folder, { recursive: true });
    },
  };

  // Traefik listens before it has read its routes, and answers 404 meanwhile.
  for (let tries = 0; tries < 400 && child.exitCode === null; tries++) {
    const reply = await gateway.call(undefined, '/').catch(() => undefined);
    if (reply && reply.status !== 404) return gateway;
    await setTimeout(50);
  }
  await gateway.stop();
  throw new Error(`${name} did not start: ${output}`);
}
