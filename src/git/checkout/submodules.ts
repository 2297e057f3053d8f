import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { DroverError } from "../../system/errors.ts";
import type { Env } from "../../system/exec.ts";
import type { Clone } from "../clone.ts";
import { withDirtyObjects } from "../clone.ts";
import { Git, outsideAnyRepository, type RunOptions } from "../git.ts";
import type { TreeEntry } from "../tree.ts";

export interface Submodule {
  name: string;
  url: string;
  entry: TreeEntry;
}

/** The gitlinks that `.gitmodules` describes. Git leaves any other as an empty folder. */
export async function describeSubmodules(git: Git, sha: string, gitlinks: TreeEntry[]): Promise<Submodule[]> {
  if (gitlinks.length === 0) return [];
  const listed = await git.attempt(["config", "-z", "--list", "--no-includes", `--blob=${sha}:.gitmodules`]);
  if (listed.exitCode !== 0 && (await git.run(["ls-tree", "--full-tree", sha, "--", ".gitmodules"])))
    throw new DroverError(`Could not read .gitmodules: ${listed.stderr.trim()}`);
  const values = new Map(listed.stdout.split("\0").map((line) => line.split(/\n(.*)/s, 2) as [string, string]));
  return [...values].flatMap(([key, path]) => {
    const name = /^submodule\.(.+)\.path$/s.exec(key)?.[1];
    const entry = gitlinks.find((gitlink) => gitlink.path === path);
    const url = values.get(`submodule.${name}.url`);
    return name && entry && url && values.get(`submodule.${name}.update`) !== "none" ? [{ name, url, entry }] : [];
  });
}

function repositoryAt(gitDir: string, { waysToFetch }: Clone, login: Env = {}): Clone {
  // The submodule's own `core.worktree` may name a folder that no longer exists.
  const env = {
    ...outsideAnyRepository(),
    ...login,
    GIT_DIR: gitDir,
    GIT_WORK_TREE: gitDir,
    GIT_PROTOCOL_FROM_USER: "0",
  };
  return { git: new Git(gitDir, env), gitDir, commonDir: gitDir, waysToFetch };
}

async function holds(repository: Clone, sha: string): Promise<boolean> {
  return (await repository.git.attempt(["cat-file", "-e", `${sha}^{commit}`])).exitCode === 0;
}

async function urlOf({ git, commonDir }: Clone, { name, url }: Submodule): Promise<string> {
  const chosen = await git.setting(`submodule.${name}.url`);
  if (chosen || !/^\.\.?\//.test(url)) return chosen || url;
  const remotes = (await git.run(["remote"])).split("\n");
  const parent = await git.setting(`remote.${remotes.includes("origin") ? "origin" : remotes[0]}.url`);
  const [, origin = "", path = ""] = /^((?:\w+::)?[\w+.-]+:\/\/[^/]*|[^/]+:)?(.*)$/s.exec(parent ?? "") ?? [];
  // A parent on this machine is relative to the worktree, where the fetch does not run.
  if (!origin) return resolve(commonDir, "..", path, url);
  // Without the slash, the URL would go on with the name of a host that has no path.
  return origin + join(origin.includes("://") ? "/" : "", path, url);
}

/** A repository that holds the submodule's commit: the user's own copy, else one fetched into `mirrorDir`. */
export async function sourceOf(
  parent: Clone,
  submodule: Submodule,
  mirrorDir: string,
  fetching: RunOptions,
): Promise<Clone> {
  const { name, entry } = submodule;
  const top = (await parent.git.attempt(["rev-parse", "--show-toplevel"])).stdout.trim();
  const named = name.split("/").includes("..")
    ? []
    : [parent.gitDir, parent.commonDir].map((dir) => join(dir, "modules", name));
  for (const gitDir of [...named, ...(top ? [join(top, entry.path, ".git")] : []), mirrorDir]) {
    const copy = withDirtyObjects(repositoryAt(gitDir, parent), parent.dirty);
    if (existsSync(join(gitDir, "objects")) && (await holds(copy, entry.oid))) return copy;
  }

  // A relative URL takes on the password in its parent's.
  mkdirSync(mirrorDir, { recursive: true, mode: 0o700 });
  const format = entry.oid.length === 64 ? "sha256" : "sha1";
  await new Git(mirrorDir).run(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
  const written = await urlOf(parent, submodule);
  const fetch = ["fetch", "--quiet", "--prune", "--no-recurse-submodules", "origin"];
  let said = "";
  for (const { url, env } of parent.waysToFetch?.(written) ?? [{ url: written, env: {} }]) {
    const mirror = repositoryAt(mirrorDir, parent, env);
    await mirror.git.run(["config", "--", "remote.origin.url", url]);
    said += (await mirror.git.attempt([...fetch, "+refs/heads/*:refs/remotes/origin/*"], fetching)).stderr;
    if (!(await holds(mirror, entry.oid)))
      await mirror.git.attempt([...fetch, `+${entry.oid}:refs/recorded`], fetching);
    if (await holds(mirror, entry.oid)) return mirror;
  }
  throw new DroverError(
    `Could not get commit ${entry.oid} of the submodule ${entry.path}. ` +
      `Run "git submodule update --init --recursive", or push that commit.\n${said}`.trim(),
  );
}

/** What may be left of a pattern's parts once they have matched the parts of a folder's path. */
function remainders(pattern: string[], folder: string[]): string[][] {
  const [part, ...rest] = pattern;
  const [name, ...below] = folder;
  if (part === undefined) return [];
  if (name === undefined) return [pattern];
  if (part === "**") return [...remainders(rest, folder), ...remainders(pattern, below)];
  return part === name || new Bun.Glob(part).match(name) ? remainders(rest, below) : [];
}

/** Gitignore patterns as they apply from inside a submodule. One with no inner slash matches at any depth. */
export function keepWithin(folder: string, keep: readonly string[]): string[] {
  return keep.flatMap((pattern) => {
    const [, negation = "", glob = ""] = /^(!?)(.*)$/s.exec(pattern) ?? [];
    if (!/\/./.test(glob)) return [pattern];
    const inside = remainders(glob.replace(/^\//, "").split("/"), folder.split("/"));
    return inside.map((parts) => `${negation}/${parts.join("/")}`);
  });
}
