// One run for each commit: whoever asks second watches the first, and takes its result.
import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import type { CheckEvent, Emit } from "../check/schedule.ts";
import type { RunResult } from "../config/api.ts";
import type { Commit } from "../git/clone.ts";
import { NOT_SENT } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import { Tail } from "../run/follow.ts";
import { logDirOf } from "../run/logs.ts";
import { raiseRun } from "../run/queue/entries.ts";
import { asItStands, interruptedResult } from "../run/recover.ts";
import { resultOf } from "../run/result.ts";
import { findRun, latestRuns, type RunRow } from "../store/runs.ts";
import { readText, remove, writeText } from "../system/files.ts";
import { isForAgent } from "../system/for-agent.ts";
import { lockPath, waitForLock } from "../system/lock.ts";
import { attend } from "../system/presence.ts";
import { hasMarker, isSuspended, markerVariable } from "../system/processes.ts";
import { givesVerdict, type ValidateOptions, type Validation, validate } from "./validate.ts";

const POLL_MS = 25;
const POLLS_BETWEEN_LOOKS = 40;
const MOST_RUNS = 10;

/** The key under which someone shows that they wait for this commit's run. */
export function joinersOf(sha: string): string {
  return `joined ${sha}`;
}

/** Where a run that may be joined writes its events. */
function feedOf(runId: string): string {
  return join(logDirOf(runId), "events.jsonl");
}

function pidFileOf(runId: string): string {
  return join(logDirOf(runId), "pid");
}

/** A run stopped by Ctrl-Z may never end. */
function isPaused(runId: string): boolean {
  const pid = readText(pidFileOf(runId));
  return pid !== undefined && isSuspended(Number(pid));
}

interface Running {
  row: RunRow;
  events: Tail;
}

function findRunning(repo: Repo, { sha }: Commit): Running | undefined {
  for (const row of latestRuns(repo, "check", sha, MOST_RUNS)) {
    // A check that runs drover would wait for itself.
    if (asItStands(repo.store, row).result !== null || hasMarker(`${markerVariable(row.id)}=`)) continue;
    if (isPaused(row.id)) continue;
    try {
      return { row, events: new Tail(feedOf(row.id)) };
    } catch {
      // It offers none, or has just ended.
    }
  }
  return undefined;
}

async function lead(repo: Repo, commit: Commit, options: ValidateOptions, onFindable: () => void): Promise<Validation> {
  using ending = new DisposableStack();
  let feed: number | undefined;
  function onRun(runId: string): void {
    writeText(pidFileOf(runId), `${process.pid}`);
    const path = feedOf(runId);
    feed = ending.adopt(openSync(path, "a"), closeSync);
    // Unlike the logs, it is never masked.
    ending.defer(() => remove(path));
    onFindable();
  }
  const emit: Emit = (event) => {
    if (feed !== undefined) writeSync(feed, `${JSON.stringify(event)}\n`);
    options.emit(event);
  };
  return await validate(repo, commit, { ...options, onRun, emit });
}

/** Passes on the run's events, from its first. Gives its result, or nothing if it is paused or the caller stops. */
async function watch(
  { store }: Repo,
  { row, events }: Running,
  options: ValidateOptions,
): Promise<RunResult | undefined> {
  using _open = { [Symbol.dispose]: () => events.close() };
  using _waiting = options.background ? undefined : attend(joinersOf(row.sha));
  if (!options.background) raiseRun(row.id);
  options.emit({ type: "joined", startedAt: row.started_at });
  for (let polls = 1; !options.interrupt.stop.aborted; polls++) {
    const result = resultOf(asItStands(store, findRun(store, row.id) ?? row));
    for (const line of events.read(false).split("\n").filter(Boolean)) options.emit(JSON.parse(line) as CheckEvent);
    if (result) return result;
    if (polls % POLLS_BETWEEN_LOOKS === 0 && isPaused(row.id)) break;
    await Bun.sleep(POLL_MS);
  }
  return undefined;
}

/** An error may be the other process's alone: it was stopped, or its PATH lacks a tool. */
function answers({ state, checks }: RunResult, { keepGoing }: ValidateOptions): boolean {
  const stoppedEarly = checks.some(({ outcome, reason }) => outcome === "cancelled" && !reason);
  return state !== "error" && !(keepGoing && stoppedEarly);
}

async function validateAlone(repo: Repo, commit: Commit, options: ValidateOptions): Promise<Validation> {
  const run = isForAgent() ? (await import("./for-agent.ts")).validateForAgent : validate;
  return run(repo, commit, options);
}

/** Validates the commit, unless that is under way already. */
export async function validateOrJoin(repo: Repo, commit: Commit, options: ValidateOptions): Promise<Validation> {
  while (givesVerdict(options)) {
    // Held until the run can be found, since `git commit && drover check` starts two at the same moment.
    using door = new DisposableStack();
    door.use(await waitForLock(lockPath(`starting-${commit.sha.slice(0, 2)}`)));
    const running = options.force ? undefined : findRunning(repo, commit);
    // What confined code makes is offered to nobody.
    if (!running && isForAgent()) break;
    if (!running) return await lead(repo, commit, options, () => door.dispose());
    door.dispose();
    const runId = running.row.id;
    const result = await watch(repo, running, options);
    if (result && answers(result, options))
      return { runId, result, delivery: (await options.publisher?.publish(commit.sha)) ?? NOT_SENT };
    if (options.interrupt.stop.aborted)
      return { runId, result: interruptedResult(running.row, []), delivery: NOT_SENT };
  }
  return validateAlone(repo, commit, options);
}
