// Preloaded into the server. Its clock, which the embedded database reads too, stands wherever the script has set it.
import { openSync, readSync } from 'node:fs';
import { register } from 'node:module';

const file = openSync(process.env.GOLDEN_CLOCK, 'r');
const time = new Float64Array(1);
Date.now = () => {
  readSync(file, time, 0, time.byteLength, 0);
  return time[0];
};

register('./small-allowance.js', import.meta.url);
