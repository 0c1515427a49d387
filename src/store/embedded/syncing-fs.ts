import { fsyncSync } from 'node:fs';
import type { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';

type ModuleOptions = Parameters<NodeFS['init']>[1];

interface OpenFile {
  nfd: number;
  node: { mode: number };
}

/** The parts of Emscripten's runtime that are used here. */
interface Runtime {
  FS: { isDir(mode: number): boolean };
  NODEFS: {
    stream_ops: { fsync?: (file: OpenFile) => number };
    tryFSOperation(operation: () => void): void;
  };
}

function addFsync(module: unknown): void {
  const { FS, NODEFS } = module as Runtime;
  NODEFS.stream_ops.fsync = ({ nfd, node }) => {
    const isSyncable = process.platform !== 'win32' || !FS.isDir(node.mode);
    if (isSyncable) NODEFS.tryFSOperation(() => fsyncSync(nfd));
    return 0;
  };
}

/** PGlite's own file system answers `fsync` without doing anything. */
export class SyncingFS extends NodeFS {
  override init(database: PGlite, options: ModuleOptions): ReturnType<NodeFS['init']> {
    return super.init(database, { ...options, preRun: [...(options.preRun ?? []), addFsync] });
  }
}
