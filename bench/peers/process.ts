import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';

/** Runs `work` while a peer listens on loopback, then ends the peer. */
export async function whileRunning(
  command: string,
  args: string[],
  options: SpawnOptions,
  readyUrl: string,
  work: () => Promise<void>,
): Promise<void> {
  const child = spawn(command, args, options);
  const ended = once(child, 'exit');
  try {
    for (let tries = 0; !(await fetch(readyUrl).catch(() => undefined))?.ok; tries++) {
      if (tries === 200) throw new Error(`${command} did not start.`);
      await Promise.race([setTimeout(100), ended]);
    }
    await work();
  } finally {
    child.kill('SIGKILL');
  }
}
