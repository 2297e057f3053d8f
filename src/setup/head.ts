import { existsSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_FILES } from "../config/names.ts";
import { type Clone, type Commit, resolveCommit } from "../git/clone.ts";

/** Nothing for an unborn branch, or a ref that was never fetched. */
export function commitAt(clone: Clone, revision: string): Promise<Commit | undefined> {
  return resolveCommit(clone, revision).catch(() => undefined);
}

/** The config in the worktree, for a HEAD that has none. */
export function uncommittedConfig({ worktree }: Clone): string | undefined {
  return CONFIG_FILES.find((file) => worktree && existsSync(join(worktree, file)));
}
