// Installs, and with --build compiles, whatever is missing or stale, so that `npm start` and `npm test` work alone.
import { spawnSync } from 'node:child_process';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const INSTALLED = 'node_modules/.package-lock.json';
const BUILT = 'dist/.built';
const SOURCES = ['src', 'migrations', 'console', 'policies'];

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

function npm(...args) {
  const [program, ...first] = process.env.npm_execpath ? [process.execPath, process.env.npm_execpath] : ['npm'];
  const { status } = spawnSync(program, [...first, ...args], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt(INSTALLED) < changedAt('package-lock.json')) {
  npm('ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error');
}

if (process.argv.includes('--build')) {
  const builtAt = changedAt(BUILT);
  if ([INSTALLED, 'tsconfig.json', ...SOURCES.flatMap(filesIn)].some((path) => changedAt(path) > builtAt)) {
    console.error('Building...');
    npm('run', '--silent', 'build');
    writeFileSync(BUILT, '');
  }
}
