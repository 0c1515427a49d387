import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { USER } from '../client/support.js';
import { ADMIN_KEY, Authority } from '../support/authority.js';
import { recordingBackend } from '../support/backend.js';
import { isInstalled, PROGRAMS, startGateway } from './programs.js';

const name = Object.keys(PROGRAMS).find(isInstalled);
const [setUp, calls] = Array.from(
  readFileSync('docs/gateways.md', 'utf8').matchAll(/```sh\n(.*?)```/gs),
  ([, code]) => code,
);

(name ? test : test.skip)("the guide's commands give the statuses that it says", async () => {
  const [authority, backend] = [await Authority.start({ PAT_ENROLMENT: 'open' }), await recordingBackend()];
  let gateway;
  const run = async (code) => {
    const here = code
      .replace('$(cat .pat-authority/admin-key)', ADMIN_KEY)
      .replace('examples/', `${USER}/$&`)
      .replaceAll('localhost:4000', new URL(authority.url).host)
      .replaceAll(':8080', `:${gateway?.port}`);
    return (await promisify(execFile)('bash', ['-ec', here])).stdout.trim().split('\n');
  };
  try {
    const { key } = JSON.parse((await run(setUp)).at(-1));
    gateway = await startGateway(name, { authority: authority.url, backend: backend.url, key });
    expect(await run(calls)).toEqual(calls.match(/(?<=# )\d{3}$/gm));
    expect(backend.seen.map(({ url }) => url)).toEqual(['/products/42']);
  } finally {
    await gateway?.stop();
    backend.stop();
    await authority.stop();
  }
});
