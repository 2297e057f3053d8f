import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { readCached, remove } from "../../system/files.ts";
import { listed, userPath } from "./user-paths.ts";

/** Yarn 1 caches a local tarball by its path alone, so it would install the one that another commit packed. */
export function forgetLocalTarballs(env: Env): void {
  const usual = process.platform === "darwin" && !env.XDG_CACHE_HOME ? "Library/Caches/Yarn" : ".cache/yarn";
  const folder = join(env.YARN_CACHE_FOLDER || userPath(env, usual), "v6/.tmp");
  for (const entry of listed(folder).map((name) => join(folder, name))) {
    const { remote } = readCached<{ remote?: Record<string, string> }>(join(entry, ".yarn-metadata.json")) ?? {};
    if (remote?.type === "tarball" && !/^https?:/.test(remote.reference ?? "")) remove(entry);
  }
}
