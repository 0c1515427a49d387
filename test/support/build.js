import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { transformFileSync } from '@swc/core';

/** `root` is a folder of TypeScript under `from`. */
export function compile(root, folder, from = '.') {
  for (const name of readdirSync(join(from, root), { recursive: true }).filter((file) => /(?<!\.d)\.ts$/.test(file))) {
    const target = join(folder, root, name.replace(/\.ts$/, '.js'));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, transformFileSync(join(from, root, name)).code);
  }
}

/** `user/` holds the examples and the guarded applications, in a project where the package's name leads to this build. */
function makeUserProject(folder) {
  const user = join(folder, 'user');
  const installed = join(user, 'node_modules/pat-authority');
  cpSync('package.json', join(installed, 'package.json'));
  symlinkSync(folder, join(installed, 'dist'), 'junction');
  writeFileSync(join(user, 'package.json'), '{"type": "module"}');
  cpSync('examples', join(user, 'examples'), { recursive: true });
  for (const root of ['examples', 'test/client/apps']) compile(root, user);
}

// HTTP tests run the program as its own process. It is compiled without type checks, which `tsc` makes apart.
export default function build() {
  const folder = resolve('.tmp', `test-${process.pid}`);
  for (const root of ['src', 'migrations']) compile(root, folder);
  makeUserProject(folder);
  process.env.TEST_BUILD = folder;

  // Initialising an embedded database takes seconds, so tests copy an empty one.
  const opener = pathToFileURL(join(folder, 'src/store/embedded/open-embedded.js'));
  const script = `await (await (await import('${opener}')).openEmbedded('empty')).close()`;
  execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: folder });
}
