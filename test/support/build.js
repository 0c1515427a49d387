import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { transformFileSync } from '@swc/core';

// HTTP tests run the program as its own process. It is compiled without type checks, which `tsc` makes apart.
export default function build() {
  const folder = resolve('.tmp', `test-${process.pid}`);
  for (const root of ['src', 'migrations']) {
    for (const name of readdirSync(root, { recursive: true }).filter((file) => /(?<!\.d)\.ts$/.test(file))) {
      const target = join(folder, root, name.replace(/\.ts$/, '.js'));
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, transformFileSync(join(root, name)).code);
    }
  }
  process.env.TEST_BUILD = folder;
}
