import { existsSync } from "node:fs";
import { Mode } from "../tree.ts";
import type { PrivateRepo } from "./private-repo.ts";

/** The tracked paths whose content or mode is no longer the commit's. A file rewritten as it was is not one. */
export async function changedPaths({ git, lfsApart: apart, worktree }: PrivateRepo): Promise<string[]> {
  if (!existsSync(worktree)) return ["."];
  if ((await git.attempt([...apart, "diff-files", "--quiet", "--ignore-submodules=all"])).exitCode === 0) return [];
  const lines = await git.list([
    ...apart,
    "status",
    "--porcelain=v2",
    "-z",
    "-uno",
    "--no-renames",
    "--ignore-submodules=all",
  ]);
  const changes = lines.map((line) => {
    const [, , , , mode, modeNow, , oid, ...words] = line.split(" ");
    const path = words.join(" ");
    return { path, oid, comparable: mode === modeNow && mode !== Mode.symlink && !path.includes("\n") };
  });
  // A file committed against its own attributes, such as CRLF under `text`, always looks modified to git.
  const comparable = changes.filter((change) => change.comparable);
  const stdin = comparable.map((change) => `./${change.path}\n`).join("");
  const oids = (await git.attempt(["hash-object", "--no-filters", "--stdin-paths"], { stdin })).stdout.split("\n");
  const intact = new Set(comparable.filter((change, index) => change.oid === oids[index]));
  return changes.filter((change) => !intact.has(change)).map((change) => change.path);
}
