import { join } from "node:path";
import type { JobRepo } from "../repo/repo.ts";
import { DroverError } from "../system/errors.ts";
import { namesIn, remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import { lockPath, tryLock } from "../system/lock.ts";
import { stateDir } from "../system/paths.ts";
import { sandboxProblem } from "../system/sandbox/sandbox.ts";
import { tempFoldersOf } from "../system/sandbox/temp.ts";
import { type Sandbox, sandboxWith } from "./confinement.ts";
import { checkoutsDir, cloneName, workspacesIn } from "./workspace.ts";

const USE_IN_NAME = /-(stranger-[\da-f]{32})$/;

/** Deletes all that a run could write to. `name` is a `cloneName`. */
function discard(name: string, use: string): void {
  const checkouts = join(checkoutsDir(), name);
  const temporary = workspacesIn(checkouts).flatMap((dir) => tempFoldersOf(join(dir, "tools")));
  for (const path of [...temporary, join(stateDir(), "clones", name), checkouts, lockPath(use)]) remove(path);
}

/** What a drover that was killed has left. */
function discardAbandoned(): void {
  for (const name of namesIn(checkoutsDir())) {
    const use = USE_IN_NAME.exec(name)?.[1];
    using lock = use ? tryLock(lockPath(use)) : undefined;
    if (use && lock) discard(name, use);
  }
}

/**
 * The sandbox for one run of code that nobody vouches for, whatever the settings say. It has no grants, and a checkout
 * and caches that no other run has had. Disposing of it deletes them.
 */
export function strangersSandbox({ clone }: Pick<JobRepo, "clone">): Sandbox & Disposable {
  const problem = sandboxProblem();
  if (problem) throw new DroverError(`drover runs a stranger's commit only in a sandbox. ${problem}`);
  discardAbandoned();
  const use = `stranger-${newId()}` as const;
  const inUse = tryLock(lockPath(use));
  return {
    ...sandboxWith(use),
    isThrowaway: true,
    [Symbol.dispose](): void {
      using _lock = inUse;
      discard(cloneName(clone.commonDir, use), use);
    },
  };
}
