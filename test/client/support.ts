import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { eventually } from '../support/time.js';

/** A project in which `pat-authority` is this build. */
export const USER = join(process.env.TEST_BUILD, 'user');

/** For what is reported after the response has gone. */
export async function expectToBecome(read, expected) {
  await eventually(async () => isDeepStrictEqual(await read(), expected));
  expect(await read()).toEqual(expected);
}

export const execute = (program, args, options = {}) =>
  new Promise((resolve) =>
    execFile(program, args, { ...options, env: { ...process.env, ...options.env } }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

export const runExample = (name, args = [], options = {}) =>
  execute(process.execPath, [join(USER, 'examples', name), ...args], options);

/** Starts a server of that project, and gives the first line that it prints. */
export async function startProgram(path, env) {
  const child = spawn(process.execPath, [join(USER, path)], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 2],
  });
  const [line] = await Promise.race([once(child.stdout, 'data'), once(child, 'exit')]);
  if (!Buffer.isBuffer(line)) throw new Error(`${path} did not start.`);
  return { line: String(line).trim(), stop: () => child.kill() };
}

/** A token that is bound to `resource`, for a test agent that has signed. */
export async function boundToken(agent, resource) {
  const { body } = await agent.oauthToken({ resource });
  if (!body.access_token) throw new Error(JSON.stringify(body));
  return body.access_token;
}
