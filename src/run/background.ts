import { appendFileSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { outsideAnyRepository } from "../git/git.ts";
import { bunCommand, startDetached } from "../system/exec.ts";
import { stateDir } from "../system/paths.ts";

const LOG_BYTES = 1 << 20;

export type BackgroundJob = "post" | "recover" | "prune";

export function backgroundCommand(job: BackgroundJob, ...args: string[]): string[] {
  return bunCommand(join(import.meta.dir, "background-main.ts"), job, ...args);
}

/** Starts a job that outlives this process. */
export function startInBackground(job: BackgroundJob, ...args: string[]): void {
  startDetached(backgroundCommand(job, ...args), { cwd: "/", env: outsideAnyRepository() });
}

/** Where work that has no terminal says how it went. */
export function logInBackground(line: string): void {
  const path = join(stateDir(), "logs", "background.log");
  mkdirSync(join(path, ".."), { recursive: true });
  if (Bun.file(path).size > LOG_BYTES) renameSync(path, `${path}.1`);
  appendFileSync(path, `${new Date().toISOString()} ${line}\n`);
}
