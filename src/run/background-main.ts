// Work that outlives the command which asked for it. See `startInBackground`.

import { Publisher, warnOfReport } from "../repo/publish.ts";
import { openRepo } from "../repo/repo.ts";
import { findRun } from "../store/runs.ts";
import { Store } from "../store/store.ts";
import { messageOf } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { waitForLock } from "../system/lock.ts";
import { endProcesses, eventually, markedProcesses, markerVariable } from "../system/processes.ts";
import { type BackgroundJob, logInBackground as log } from "./background.ts";
import { pruneCaches } from "./prune.ts";
import { markInterrupted, recordLostTeardowns, runLockPath } from "./recover.ts";

const POST_WAIT_MS = 120_000;
const TEARDOWN_WAIT_MS = 15_000;

const store = new Store();

async function post(clone: string, shas: string[], retryOn: string[]): Promise<void> {
  const publisher = new Publisher(await openRepo(store, clone));
  await Promise.all(
    shas.map(async (sha) => {
      const delivery = await publisher.publishWhenPossible(sha, { waitMs: POST_WAIT_MS, retryOn });
      log(delivery.posted ? `${sha}: posted to ${delivery.to}` : `${sha}: not posted: ${delivery.message}`);
      warnOfReport(delivery, log);
    }),
  );
  await publisher.catchUp(shas, log);
}

/** The runner has seen its parent go, and is running the teardowns. */
async function endRun(runId: string, [runner = 0, ...commands]: number[]): Promise<void> {
  const marker = `${markerVariable(runId)}=`;
  if (runner > 1) await eventually(() => !markedProcesses(`${marker}runner`).includes(runner), TEARDOWN_WAIT_MS);
  await endProcesses({ groups: [runner, ...commands], marker });
}

async function recordDeath(runId: string, ended: Promise<void>): Promise<void> {
  const run = findRun(store, runId);
  if (!run) return;
  {
    using _lock = await waitForLock(runLockPath(runId));
    markInterrupted(store, run);
    remove(runLockPath(runId));
  }
  await Promise.all([
    ended.then(() => recordLostTeardowns(store, runId)),
    post(run.clone, [run.sha], ["unreachable", "unavailable"]).catch((error) => log(`${run.sha}: ${messageOf(error)}`)),
  ]);
}

/** The processes end even if the store is gone or damaged. */
async function recover(runId: string, groups: number[]): Promise<void> {
  const ended = endRun(runId, groups);
  await recordDeath(runId, ended).finally(() => ended);
}

const [job, subject = "", ...rest] = process.argv.slice(2);
const jobs: Record<BackgroundJob, () => Promise<void>> = {
  post: () => post(subject, rest, ["unknown-commit", "unreachable", "unavailable"]),
  recover: () => recover(subject, rest.map(Number)),
  prune: () => pruneCaches(store),
};
await jobs[job as BackgroundJob]().catch((error) => log(`${job}: ${messageOf(error)}`));
