// Preloaded into a server. Its clock, which the embedded database reads too, stands at the time in a file.
import { openSync, readSync } from 'node:fs';

const file = openSync(process.env.TEST_CLOCK_FILE, 'r');
const time = new Float64Array(1);
Date.now = () => {
  readSync(file, time, 0, time.byteLength, 0);
  return time[0];
};
