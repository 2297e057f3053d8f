import { join } from "node:path";
import { outsideAnyRepository } from "../git/git.ts";
import { bunCommand } from "../system/exec.ts";

export type Errand = "post" | "recover" | "prune";

export function errandCommand(errand: Errand, ...args: string[]): string[] {
  return bunCommand(join(import.meta.dir, "background-main.ts"), errand, ...args);
}

/** Starts an errand that outlives this process. */
export function startErrand(errand: Errand, ...args: string[]): void {
  const stdio = ["ignore", "ignore", "ignore"] as const;
  Bun.spawn(errandCommand(errand, ...args), {
    cwd: "/",
    env: outsideAnyRepository(),
    stdio: [...stdio],
    detached: true,
  }).unref();
}
