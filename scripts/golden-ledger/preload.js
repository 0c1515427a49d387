// Preloaded into the server.
import { registerHooks } from 'node:module';
import '../../test/support/settable-clock.js';

// A tally takes 6,000 recorded denials, which would be most of the fixture. No replay reads the allowance, so it is
// lowered here. Should the constant be renamed, the script makes all 6,000.
registerHooks({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context);
    if (loaded.format !== 'module' || url.includes('/node_modules/')) return loaded;
    return { ...loaded, source: String(loaded.source).replace('RECORDED_A_MINUTE = 6000', 'RECORDED_A_MINUTE = 40') };
  },
});
