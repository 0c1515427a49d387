import { mkdir, open, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';

// Enough for the file system to merge the syncs, and far below any limit on open files.
const SYNCS_AT_ONCE = 32;

async function sync(path: string, flags: 'r' | 'r+'): Promise<void> {
  const handle = await open(path, flags);
  try {
    await handle.sync();
  } finally {
    await handle.close();
  }
}

/** Makes the names in a directory outlast a power cut. Windows has no call for it. */
export async function syncDirectory(path: string): Promise<void> {
  if (process.platform !== 'win32') await sync(path, 'r');
}

export async function syncTree(root: string): Promise<void> {
  const entries = await readdir(root, { recursive: true, withFileTypes: true });
  while (entries.length > 0) {
    const syncs = entries.splice(0, SYNCS_AT_ONCE).map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return entry.isDirectory() ? syncDirectory(path) : sync(path, 'r+');
    });
    await Promise.all(syncs);
  }
  await syncDirectory(root);
}

/** Creates a directory, and any missing parent, for the owner alone. One that exists is left as it is. */
export async function makePrivateDirectory(path: string): Promise<void> {
  const firstCreated = await mkdir(path, { recursive: true, mode: 0o700 });
  if (firstCreated === undefined) return;
  for (let created = path; created.length >= firstCreated.length; created = dirname(created)) {
    await syncDirectory(dirname(created));
  }
}
