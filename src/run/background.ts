import { join } from "node:path";
import { outsideAnyRepository } from "../git/git.ts";
import { bunCommand } from "../system/exec.ts";

export type BackgroundJob = "post" | "recover" | "prune";

export function backgroundCommand(job: BackgroundJob, ...args: string[]): string[] {
  return bunCommand(join(import.meta.dir, "background-main.ts"), job, ...args);
}

/** Starts a job that outlives this process. */
export function startInBackground(job: BackgroundJob, ...args: string[]): void {
  const stdio = ["ignore", "ignore", "ignore"] as const;
  Bun.spawn(backgroundCommand(job, ...args), {
    cwd: "/",
    env: outsideAnyRepository(),
    stdio: [...stdio],
    detached: true,
  }).unref();
}
