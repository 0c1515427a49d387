import { rmSync } from 'node:fs';

export default function clean() {
  rmSync(process.env.TEST_BUILD, { recursive: true, force: true });
}
