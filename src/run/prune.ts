import { existsSync } from "node:fs";
import { join } from "node:path";
import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { loadSettings, type Settings } from "../config/settings.ts";
import { Git } from "../git/git.ts";
import { pruneStore, RESULT_DAYS, UNUSED_DAYS } from "../store/retention.ts";
import type { Store } from "../store/store.ts";
import { kilobytesIn } from "../system/exec.ts";
import { namesIn, remove } from "../system/files.ts";
import { stateDir } from "../system/paths.ts";
import { DAY_MS } from "../system/time.ts";
import { startInBackground } from "./background.ts";
import { pruneLogs } from "./logs.ts";
import { allWorkspaces, lockWorkspace } from "./workspace.ts";

export function cacheKilobytes({ check }: Settings): number {
  return (check?.cache_gb ?? SETTINGS_DEFAULTS.check.cache_gb) * 1024 ** 2;
}

/** After each run. Measuring caches is slow, so that happens once a day, in the background. */
export function tidyUp(store: Store, runId?: string): void {
  pruneLogs(store, runId);
  const prunedAt = store.memos.get<number>("pruned-at");
  if (prunedAt !== undefined && Math.abs(Date.now() - prunedAt) < DAY_MS) return;
  store.memos.keep("pruned-at", Date.now());
  if (prunedAt !== undefined) startInBackground("prune");
}

/** Drops old results, and the checkouts that are unused, orphaned or past the size limit, oldest first. */
export async function pruneCaches(store: Store, takenKilobytes: number = 0): Promise<void> {
  pruneStore(store);
  await pruneMirrors(RESULT_DAYS);

  let kilobytesLeft = cacheKilobytes(await loadSettings()) - takenKilobytes;
  for (const [age, { dir, usedAt, clone }] of allWorkspaces().entries()) {
    const wanted = existsSync(clone) && Date.now() - usedAt < UNUSED_DAYS * DAY_MS;
    if (wanted) kilobytesLeft -= await kilobytesIn(dir);
    if (wanted && (kilobytesLeft >= 0 || age === 0)) continue;
    using lock = lockWorkspace(dir);
    if (lock) remove(dir);
  }
}

/** Lets git collect the commits of old repairs. Tasks' branches stay. */
async function pruneMirrors(days: number): Promise<void> {
  const folder = join(stateDir(), "repos");
  for (const name of namesIn(folder).filter((entry) => /-[0-9a-f]{8}$/.test(entry))) {
    const git = new Git(join(folder, name));
    const { stdout } = await git.attempt([
      "--git-dir=.",
      "for-each-ref",
      "--format=%(committerdate:unix) %(refname)",
      "refs/drover/kept",
    ]);
    const old = stdout.split("\n").filter((line) => Number.parseInt(line, 10) * 1000 < Date.now() - days * DAY_MS);
    await git.attempt(["--git-dir=.", "update-ref", "--stdin"], {
      stdin: old.map((line) => `delete ${line.split(" ")[1]}\n`).join(""),
    });
  }
}
