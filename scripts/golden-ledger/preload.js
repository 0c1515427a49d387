// Preloaded into the server. Its clock, which the embedded database reads too, stands wherever the script has set it.
import { openSync, readSync } from 'node:fs';
import { registerHooks } from 'node:module';

const file = openSync(process.env.GOLDEN_CLOCK, 'r');
const time = new Float64Array(1);
Date.now = () => {
  readSync(file, time, 0, time.byteLength, 0);
  return time[0];
};

// A tally takes 6,000 recorded denials, which would be most of the fixture. No replay reads the allowance, so it is
// lowered here. Should the constant be renamed, the script makes all 6,000.
registerHooks({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context);
    if (loaded.format !== 'module' || url.includes('/node_modules/')) return loaded;
    return { ...loaded, source: String(loaded.source).replace('RECORDED_A_MINUTE = 6000', 'RECORDED_A_MINUTE = 40') };
  },
});
