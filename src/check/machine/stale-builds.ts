import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/exec.ts";
import { readCached, remove } from "../../system/files.ts";
import { isFile, listed, userPath } from "../../system/user-paths.ts";

const NIL = 0xc0;

/** The record is MessagePack: two headers of lists, and then the time of the newest file among the keys. */
function isUndated(record: string): boolean {
  return isFile(record) && readFileSync(record)[2] === NIL;
}

/** Where a project's `cache-keys` match no file, no touch has uv build it again, so its record of the build has to go. */
export function forgetUndatedBuilds(env: Env): void {
  const cache = env.UV_CACHE_DIR || userPath(env, ".cache/uv");
  const buckets = listed(cache).filter((name) => name.startsWith("sdists-v"));
  for (const folder of buckets.flatMap((bucket) => ["path", "editable"].map((kind) => join(cache, bucket, kind)))) {
    const records = listed(folder).map((project) => join(folder, project, "revision.rev"));
    for (const record of records.filter(isUndated)) remove(record);
  }
}

/** Yarn 1 caches a local tarball by its path alone, so it would install the one that another commit packed. */
export function forgetLocalTarballs(env: Env): void {
  const usual = process.platform === "darwin" && !env.XDG_CACHE_HOME ? "Library/Caches/Yarn" : ".cache/yarn";
  const folder = join(env.YARN_CACHE_FOLDER || userPath(env, usual), "v6/.tmp");
  for (const entry of listed(folder).map((name) => join(folder, name))) {
    const { remote } = readCached<{ remote?: Record<string, string> }>(join(entry, ".yarn-metadata.json")) ?? {};
    if (remote?.type === "tarball" && !/^https?:/.test(remote.reference ?? "")) remove(entry);
  }
}
