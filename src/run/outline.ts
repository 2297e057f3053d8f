// What other processes can know of a run of checks before it has a result.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { RunResult } from "../config/api.ts";
import type { Repo } from "../repo/repo.ts";
import { findRun, type RunRow } from "../store/runs.ts";
import { readCached, writeText } from "../system/files.ts";
import { digest, newId } from "../system/hash.ts";
import { logDirOf } from "./logs.ts";

export interface Outline extends Pick<RunResult, "dirty" | "only"> {
  checks: { name: string }[];
  /** By check: its name in the config, which the parts of one share. */
  writtenNames?: string[];
  /** It changes when the run starts its checks, and their logs, afresh. */
  attempt?: string;
}

const fileOf = (runId: string): string => join(logDirOf(runId), "outline.json");

export function saveOutline(runId: string, outline: Outline): void {
  // A folder that has been deleted stays so, or the run would not notice.
  if (existsSync(logDirOf(runId))) writeText(fileOf(runId), JSON.stringify({ ...outline, attempt: newId() }));
}

export function outlineOf(runId: string): Outline {
  return readCached<Outline>(fileOf(runId)) ?? { checks: [] };
}

const keyOf = ({ clone }: Repo): string => digest("run in worktree", clone.gitDir);

/** A run that is no commit's verdict belongs to the worktree that started it, until its HEAD moves. */
export function noteWorktreeRun(repo: Repo, runId: string, head: string | undefined): void {
  repo.store.memos.set(keyOf(repo), { runId, head });
}

export function worktreeRun(repo: Repo, head: string | undefined): RunRow | null {
  const noted = repo.store.memos.get<{ runId: string; head?: string }>(keyOf(repo));
  return noted && noted.head === head ? findRun(repo.store, noted.runId) : null;
}
