import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { freePort } from './program.js';
import { sql } from './store.js';

const DEBIAN = '/usr/lib/postgresql';

function programPath(name) {
  const newest = existsSync(DEBIAN) && Math.max(...readdirSync(DEBIAN).map(Number));
  const path = join(DEBIAN, String(newest), 'bin', name);
  return existsSync(path) ? path : name;
}

/** A new folder, and the options that spawn a program in it as its owner. PostgreSQL and PgBouncer refuse to run as root. */
export function serverFolder(parent = tmpdir()) {
  const cwd = mkdtempSync(join(parent, 'pat-server-'));
  if (process.getuid() !== 0) return { cwd };
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'postgres'])));
  chownSync(cwd, uid, gid);
  return { cwd, uid, gid };
}

/** Spawns a server, and waits until it answers a query at `url`. */
export async function serveSql(program, args, options, url) {
  const child = spawn(program, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
  const server = { child, log: '', ended: once(child, 'exit') };
  child.stderr.on('data', (chunk) => (server.log = (server.log + chunk).slice(-4000)));
  while (!(await sql(url, 'SELECT').catch(() => undefined))) {
    if (await Promise.race([server.ended, setTimeout(50)])) throw new Error(`${program} did not start: ${server.log}`);
  }
  return server;
}

/** A throw-away PostgreSQL on loopback with default durability, for tests that crash it or fill its disk. */
export class Postgres {
  static async start(parent = undefined, initOptions = []) {
    const postgres = Object.assign(new Postgres(), { owner: serverFolder(parent), port: await freePort() });
    postgres.url = `postgres://postgres@127.0.0.1:${postgres.port}/postgres`;
    const usual = '-D data --no-sync -U postgres -A trust -E UTF8 --locale C'.split(' ');
    execFileSync(programPath('initdb'), [...usual, ...initOptions], postgres.owner);
    await postgres.launch();
    return postgres;
  }

  async launch() {
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(this.port), '-k', ''];
    this.server = await serveSql(programPath('postgres'), args, this.owner, this.url);
  }

  /** An immediate stop: nothing more is written, and the next start recovers from the WAL. */
  async crash() {
    this.server.child.kill('SIGQUIT');
    await this.server.ended;
  }

  async remove() {
    await this.crash();
    rmSync(this.owner.cwd, { recursive: true, force: true });
  }
}
