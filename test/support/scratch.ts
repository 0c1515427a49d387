import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A folder that lasts as long as the calling file or `describe`. No test writes into the build, which all share. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pat-test-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
