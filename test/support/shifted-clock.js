// Preloaded into a server to move its clock. The embedded database reads the same one.
const realNow = Date.now;
Date.now = () => realNow() + Number(process.env.TEST_CLOCK_SHIFT);
