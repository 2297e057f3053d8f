import { existsSync } from "node:fs";
import { join } from "node:path";
import { DroverError } from "../system/errors.ts";
import { readCached, writeText } from "../system/files.ts";
import { lockPath, tryLock, waitForLock } from "../system/lock.ts";
import { stateDir } from "../system/paths.ts";

/** `isRunning` holds the lock for an instant, which must not keep the service from starting. */
const CLAIM_MS = 500;

export interface Heartbeat {
  startedAt: number;
  lastPassAt: number;
  /** Null while a pass is under way. */
  nextPassAt: number | null;
  workingHours: boolean;
  problems: string[];
  /** The repositories in `[service] validate`, if there are any, and their commits. */
  validates?: string[];
  heads?: HeadStanding[];
}

/** Where a commit of a repository in `[service] validate` stands. */
export interface HeadStanding {
  name: string;
  repo: string;
  pr: number;
  sha: string;
  /** It is the merge queue's commit for that pull request. */
  inQueue: boolean;
  /** `done`: it has passed or failed. `stuck`: its tries are used up. `failed`: drover could not look, run or post. */
  state: "done" | "validating" | "due" | "waiting" | "stuck" | "failed";
  detail: string;
}

/** The service is whichever process holds this lock. A stored process id could by now be a stranger's. */
export function claimService(): Promise<Disposable> {
  return waitForLock(lockPath("service"), AbortSignal.timeout(CLAIM_MS)).catch((error: unknown) => {
    const held = error instanceof Error && error.name === "TimeoutError";
    throw held ? new DroverError('The service is already running. See "drover service status".') : error;
  });
}

export function isRunning(): boolean {
  if (!existsSync(lockPath("service"))) return false;
  using lock = tryLock(lockPath("service"));
  return !lock;
}

function heartbeatPath(): string {
  return join(stateDir(), "service", "heartbeat.json");
}

export function writeHeartbeat(heartbeat: Heartbeat): void {
  writeText(heartbeatPath(), JSON.stringify(heartbeat), 0o600);
}

export function readHeartbeat(): Heartbeat | undefined {
  return readCached(heartbeatPath());
}
