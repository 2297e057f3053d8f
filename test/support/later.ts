// Preloaded into drover to put its clock DROVER_TEST_AHEAD_MS ahead.
const now = Date.now;
Date.now = () => now() + Number(process.env.DROVER_TEST_AHEAD_MS);
