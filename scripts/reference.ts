// Writes docs/reference.md from the code. With --check, fails if the file is not what would be written.
import { readFileSync, writeFileSync } from 'node:fs';
import { format, resolveConfig } from 'prettier';
import { register } from 'prom-client';
import { REFUSALS } from '../src/lib/refusal.js';
import { Environment, PURPOSES } from '../src/platform/config/environment.js';
import '../src/platform/metrics.js';

const PAGE = 'docs/reference.md';

const code = (text: string): string => `\`${text}\``;

const table = (heading: string[], rows: unknown[][]): string =>
  [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');

const settings = Object.entries(new Environment()).map(([name, value]) => {
  if (!PURPOSES.has(name)) throw new Error(`${name} has no @About.`);
  return [code(name), value ? code(value) : '', PURPOSES.get(name)];
});

const errors = Object.entries(REFUSALS)
  .sort(([, a], [, b]) => a.status - b.status || a.uim.localeCompare(b.uim))
  .map(([name, { status, uim, title }]) => [status, code(name), code(uim), title]);

const metrics = register.getMetricsAsArray().map(({ name, type, help }) => [code(name), type, help]);

const page = await format(
  `# Reference

\`npm run reference\` writes this page from the code. The routes are at \`/docs\` on a running server.

## Settings

These are environment variables. An empty one counts as unset.

${table(['Variable', 'Default', ''], settings)}

## Errors

The owner's API answers with RFC 9457 problem details, whose \`code\` is the name. UIM routes, gateways and decisions give the UIM code.
[OAuth](oauth.md) and [UAI-1](uai-1.md) use their own standards' errors. Each message names the cause.

${table(['Status', 'Name', 'UIM code', 'Meaning'], errors)}

## Metrics

\`GET /metrics\` has these for one replica, beside Node's usual \`process_\` and \`nodejs_\` metrics.

${table(['Metric', 'Type', ''], metrics)}
`,
  { ...(await resolveConfig(PAGE)), filepath: PAGE },
);

if (!process.argv.includes('--check')) writeFileSync(PAGE, page);
else if (readFileSync(PAGE, 'utf8') !== page) {
  console.error(`${PAGE} is out of date. Run \`npm run reference\`.`);
  process.exit(1);
}
