import { existsSync } from "node:fs";
import { Mode } from "../tree.ts";
import type { PrivateRepo } from "./private-repo.ts";

const STATUS = ["status", "--porcelain=v2", "-z", "-uno", "--no-renames", "--ignore-submodules=all"];
const MOST_NAMED = 200;

/** With `suspects`, git opens no other file, unless they are too many to name. */
async function statusLines({ git, lfsApart: apart }: PrivateRepo, suspects: string[] | undefined): Promise<string[]> {
  if (suspects?.length === 0) return [];
  // Writing the index would have git open every file that is as new as that.
  if (suspects && suspects.length <= MOST_NAMED)
    return git.list([...apart, "--no-optional-locks", "--literal-pathspecs", ...STATUS, "--", ...suspects]);
  const quick = await git.attempt([...apart, "diff-files", "--quiet", "--ignore-submodules=all"]);
  return quick.exitCode === 0 ? [] : git.list([...apart, ...STATUS]);
}

/** The tracked paths whose content or mode is no longer the commit's. A file rewritten as it was is not one. */
export async function changedPaths(repo: PrivateRepo, suspects?: string[]): Promise<string[]> {
  const { git, worktree } = repo;
  if (!existsSync(worktree)) return ["."];
  const lines = await statusLines(repo, suspects);
  if (lines.length === 0) return [];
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
