import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readdir, realpath, rm, symlink } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

// The lock is a listening socket, which the system closes however its process ends. Unlike a process id, it cannot
// be mistaken for another's, and it is seen from every container that shares the directory.

type Unlock = () => Promise<void>;

const SOCKET_NAME = /^lock-[0-9a-f]{12}$/;
// The limit on macOS, which is the lowest. A longer path is cut short without an error.
const MAX_SOCKET_PATH_BYTES = 103;

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

const inUse = (directory: string): Error =>
  new Error(`Another process is using ${directory}. Stop it, or set PAT_DATA_DIR to another directory.`);

async function listen(path: string): Promise<Unlock> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path, exclusive: true }), 'listening');
  return async () => {
    await once(server.close(), 'close');
  };
}

async function isAbandoned(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return false;
  } catch (error) {
    return codeOf(error) === 'ECONNREFUSED' || codeOf(error) === 'ENOENT';
  } finally {
    socket.destroy();
  }
}

/** Lends a path to `directory` that is short enough for a socket called `name` within it. */
async function withShortPath<T>(directory: string, name: string, use: (path: string) => Promise<T>): Promise<T> {
  if (Buffer.byteLength(join(directory, name)) <= MAX_SOCKET_PATH_BYTES) return use(directory);
  const scratch = await mkdtemp(join(tmpdir(), 'pat-'));
  try {
    await symlink(directory, join(scratch, 'data'));
    return await use(join(scratch, 'data'));
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** Each process listens under a name of its own before it looks for others, so two can never miss each other. */
function lockWithSocket(directory: string): Promise<Unlock> {
  const ownName = `lock-${randomBytes(6).toString('hex')}`;
  return withShortPath(directory, ownName, async (path) => {
    const stopListening = await listen(join(path, ownName));
    const unlock = async (): Promise<void> => {
      await stopListening();
      await rm(join(directory, ownName), { force: true });
    };
    try {
      const names = await readdir(directory);
      // A rival that came between our bind and our listen took the socket for abandoned.
      if (!names.includes(ownName)) throw inUse(directory);
      for (const name of names.filter((name) => name !== ownName && SOCKET_NAME.test(name))) {
        if (!(await isAbandoned(join(path, name)))) throw inUse(directory);
        await rm(join(directory, name), { force: true });
      }
      return unlock;
    } catch (error) {
      await unlock();
      throw error;
    }
  });
}

/** On Windows a pipe's name is exclusive, and goes with its process. */
async function lockWithPipe(directory: string): Promise<Unlock> {
  const name = hash('sha256', await realpath(directory));
  return listen(`\\\\.\\pipe\\pat-authority-${name}`).catch((error: unknown) => {
    throw codeOf(error) === 'EADDRINUSE' ? inUse(directory) : error;
  });
}

export const lockDirectory = process.platform === 'win32' ? lockWithPipe : lockWithSocket;
