import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from './build.js';

const FIRST_RELEASE = '49b1dc2';

export const hasHistory = spawnSync('git', ['cat-file', '-e', FIRST_RELEASE]).status === 0;

/** Builds it from git, and gives the settings that run it. `builds` must be inside the checkout, where its packages are found. */
export function firstRelease(builds) {
  const [source, folder] = ['first-source', 'first'].map((name) => join(builds, name));
  mkdirSync(source);
  execFileSync('tar', ['-x', '-C', source], {
    input: execFileSync('git', ['archive', FIRST_RELEASE, 'src', 'migrations'], { maxBuffer: Infinity }),
  });
  for (const root of ['src', 'migrations']) compile(root, folder, source);
  return { TEST_MAIN: join(folder, 'src/main.js') };
}
