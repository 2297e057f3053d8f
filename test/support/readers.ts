// Ways in to readers that drover does not export, each through the function that uses it.
import { lstatSync } from "node:fs";
import { lendMavenDownloads } from "../../src/check/machine/maven-downloads.ts";
import { sourceOf } from "../../src/git/checkout/submodules.ts";
import { openClone } from "../../src/git/clone.ts";
import { beforePush } from "../../src/ops/pre-push.ts";
import { isReleaseBump } from "../../src/review/bump.ts";
import { markPosted, setStatus } from "../../src/store/statuses.ts";
import { DroverError } from "../../src/system/errors.ts";
import { remove } from "../../src/system/files.ts";
import { writeFiles } from "./world.ts";

/** Where drover would fetch a submodule from. It is given no way to fetch. */
export async function submoduleUrl(repo, url) {
  let asked;
  const waysToFetch = (written) => {
    asked = written;
    return [];
  };
  const parent = Object.assign(await openClone(repo.dir), { waysToFetch });
  const submodule = { name: "lib", url, entry: { path: "lib", oid: "1".repeat(40) } };
  await sourceOf(parent, submodule, repo.world.path("mirror"), {}).catch((error) => {
    if (!(error instanceof DroverError)) throw error;
  });
  return asked;
}

/** How each of the user's downloads, given with the id of its repository, reaches a job that builds `pom`. */
export function mavenLends(repo, pom, downloads) {
  const { world } = repo;
  for (const folder of ["job", "home/.m2"]) remove(world.path(folder));
  repo.write({ "pom.xml": pom });
  for (const [name, id] of Object.entries(downloads))
    writeFiles(world.home, { [`.m2/repository/g/${name}/1/_remote.repositories`]: `#a\n${name}-1.jar>${id}=\n` });
  lendMavenDownloads(world.path("job"), repo.dir, world.env);
  return Object.keys(downloads).map((name) => {
    const lent = lstatSync(world.path("job/g", name, "1"), { throwIfNoEntry: false });
    return lent ? (lent.isSymbolicLink() ? "linked" : "copied") : "withheld";
  });
}

export function isBump(path, before, after) {
  const file = { path, status: "modified", modeChanged: false, regular: true };
  return isReleaseBump([file], async (side) => (side === "before" ? before : after));
}

/** Whether the pre-push hook, without a look at any clone, takes a result that went to `identity` to be at `url`. */
export function isQuickYes(store, url, identity) {
  const sha = "a".repeat(40);
  const status = { sha, context: "a", run: "a", state: "success", description: "", repo: identity, clone: identity };
  setStatus(store, status, status);
  markPosted(store, { ...status, version: Number.MAX_SAFE_INTEGER }, identity);
  // The slow way starts with the clone, and there is none.
  return beforePush({ store, cwd: "/nowhere" }, url, `HEAD ${sha} refs/heads/a ${"0".repeat(40)}\n`).then(
    (tips) => tips.length === 0,
    () => false,
  );
}
