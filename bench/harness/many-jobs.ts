// Usage: many-jobs.ts <url> <the server's process id>. Real members and workers, whose checks take no time.
import assert from "node:assert/strict";
import { Link } from "../../src/pool/link.ts";
import { Submitter } from "../../src/pool/submitter.ts";
import { Worker } from "../../src/pool/worker.ts";
import { UNINTERRUPTED } from "../../src/system/interrupt.ts";

const [url, server] = process.argv.slice(2);
const JOBS_IN_A_RUN = 200;

const order = {
  ...{ repo: "app", sha: "a".repeat(40), near: [], history: { branches: "", tags: "0".repeat(16), partial: false } },
  ...{
    plan: "0".repeat(16),
    wanted: [0],
    forced: [],
    keepGoing: false,
    cold: false,
    trusted: true,
    isStrangers: false,
  },
};

let carriedOut = 0;
const used = new Set();
for (let at = 0; at < 100; at++) {
  const worker = new Worker({
    ...{ name: `w${at}`, labels: ["linux", "x64"], slots: 1, interrupt: UNINTERRUPTED },
    hasOutputs: () => false,
    say() {},
    async carryOut() {
      carriedOut++;
      used.add(at);
      return { checks: [], tools: [] };
    },
  });
  await worker.serve(await Link.open({ url }, undefined));
}

async function oneRun(): Promise<void> {
  await using link = await Link.open({ url }, undefined);
  using submitter = new Submitter(link, () => Promise.reject(), UNINTERRUPTED.stop);
  const send = () => submitter.send({ order, labels: [], needs: [], onTaken() {}, onProgress() {} });
  for (const { type } of await Promise.all(Array.from({ length: JOBS_IN_A_RUN }, send))) assert.equal(type, "reported");
}

async function oneThousand() {
  const startedAt = performance.now();
  for (let sent = 0; sent < 1000; sent += JOBS_IN_A_RUN) await oneRun();
  const ms = performance.now() - startedAt;
  const serverMB = Number(await Bun.$`ps -o rss= -p ${server}`.text()) / 1024;
  return { ms, ownMB: process.memoryUsage.rss() / 2 ** 20, serverMB };
}

await oneThousand();
const thousands = [];
while (thousands.length < 10) thousands.push(await oneThousand());
console.log(JSON.stringify({ thousands, carriedOut, workersUsed: used.size }));
process.exit();
