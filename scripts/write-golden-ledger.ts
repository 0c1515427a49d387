// Usage: npx tsx scripts/write-golden-ledger.ts [--force]
// Writes test/fixtures/golden/semantics-N, which each later release must replay. Run it once for each semantics.
// The choices are seeded, but keys, ids and the moments of background work are not, so no two runs give the same bytes.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import build from '../test/support/build.js';
import clean from '../test/support/clean.js';

const { force } = parseArgs({ options: { force: { type: 'boolean' } } }).values;
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const commit = execFileSync('git', ['log', '-1', '--format=%H'], { encoding: 'utf8' }).trim();

// The helpers look for the program when they load.
await build();
const { facts, files } = await import('./golden-ledger/story.js').then(({ tellStory }) => tellStory()).finally(clean);

const folder = `test/fixtures/golden/semantics-${facts.semantics}`;
if (existsSync(folder) && !force) {
  console.error(`${folder} exists, and is the evidence of what an earlier release decided. --force replaces it.`);
  process.exit(1);
}
rmSync(folder, { recursive: true, force: true });
files['facts.json'] = `${JSON.stringify({ version, commit, ...facts }, null, 2)}\n`;
for (const [name, content] of Object.entries(files)) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
}
console.log(`Wrote ${folder}, with ${facts.size} records.`);
