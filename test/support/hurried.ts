// Preloaded into drover by a test that would otherwise wait: what it does every few seconds, it does 50 times as often.
const every = globalThis.setInterval;
globalThis.setInterval = (work, ms, ...rest) => every(work, ms >= 5000 ? ms / 50 : ms, ...rest);
