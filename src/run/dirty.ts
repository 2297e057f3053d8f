// Where the commits of uncommitted work are kept: in drover's cache, and never among the user's objects.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Clone, withDirtyObjects } from "../git/clone.ts";
import type { DirtyCommit } from "../git/dirty-commit.ts";
import { kilobytesIn } from "../system/exec.ts";
import { emptyFolder, ensureFolder, remove } from "../system/files.ts";
import { checkoutsDir, cloneName, Workspace, workspacesIn } from "./workspace.ts";

const MOST_KILOBYTES = 1 << 20;

export interface DirtyWork extends AsyncDisposable {
  commit: DirtyCommit;
  /** The bare repository that has its objects. None when nothing is uncommitted. */
  gitDir?: string;
}

/** The commit can be read until it is disposed of. It usually stays, so that the next run costs only its difference. */
export async function commitDirtyWork(clone: Clone, signal: AbortSignal): Promise<DirtyWork> {
  await using held = new AsyncDisposableStack();
  const workspace = held.use(new Workspace(clone.commonDir, "", "dirty"));
  const [gitDir, scratchDir] = [workspace.path("records"), workspace.path("cache")];
  ensureFolder(gitDir);
  emptyFolder(scratchDir);
  const { commitWorktree } = await import("../git/dirty-commit.ts");
  const commit = await commitWorktree(clone, { gitDir, scratchDir, signal }).catch((error) => {
    // It may have been left half made.
    remove(gitDir);
    throw error;
  });
  const size = kilobytesIn(gitDir);
  held.defer(async () => {
    if ((await size) > MOST_KILOBYTES) remove(gitDir);
  });
  const kept = held.move();
  return {
    commit,
    gitDir: commit.sha === commit.head ? undefined : gitDir,
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

/** The clone as a run of checks reads it. A checkout, or a sum of files, may last have been of uncommitted work. */
export function withDirtyWork(clone: Clone, current?: string): Clone {
  const all = workspacesIn(join(checkoutsDir(), cloneName(clone.commonDir, "dirty")))
    .map((dir) => join(dir, "records"))
    .filter((gitDir) => existsSync(join(gitDir, "objects")));
  return all.length === 0 ? clone : withDirtyObjects(clone, { all, current });
}
