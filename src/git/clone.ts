import { existsSync } from "node:fs";
import { join } from "node:path";
import { DroverError } from "../system/errors.ts";
import { type Env, NOT_STARTED } from "../system/exec.ts";
import { isForAgent } from "../system/for-agent.ts";
import { Git, outsideAnyRepository } from "./git.ts";

/** A repository on this machine, as seen from one of its worktrees. */
export interface Clone {
  git: Git;
  /** This worktree's own git folder. */
  gitDir: string;
  /** The git folder that all its worktrees share; it identifies the clone. */
  commonDir: string;
  /** The top of this worktree; a bare repository has none. */
  worktree?: string;
  /** How to try a submodule's URL, in order, where that is not just as git is set up to. */
  waysToFetch?: (url: string) => WayToFetch[];
  /** drover's bare repositories of this clone's uncommitted work. `current` has the commit that is being checked. */
  dirty?: { all: string[]; current?: string };
}

export interface WayToFetch {
  url: string;
  env: Env;
}

export interface Commit {
  sha: string;
  tree: string;
}

export class NotARepository extends DroverError {}

/** Whether the folder is the top of a worktree or a bare repository, in whatever state. */
export function holdsRepository(folder: string): boolean {
  return [".git", "HEAD"].some((name) => existsSync(join(folder, name)));
}

export async function openClone(cwd: string): Promise<Clone> {
  // Only this call honours an inherited GIT_DIR: inside a hook, it names the repository.
  const found = await new Git(cwd, process.env).attempt([
    "rev-parse",
    "--path-format=absolute",
    "--git-dir",
    "--git-common-dir",
    // Last, because it fails in a bare repository, after the others have been printed.
    "--show-toplevel",
  ]);
  if (found.exitCode === NOT_STARTED) throw new DroverError("drover needs git 2.31 or later on the PATH.");
  const [gitDir, commonDir, worktree] = found.stdout.split("\n");
  if (!gitDir || !commonDir) {
    const said = found.stderr.trim();
    const foundNone = /^fatal: not a git repository \(or any /.test(said);
    throw new NotARepository(
      foundNone ? "Run this inside a git repository." : `git cannot open a repository here. ${said}`,
    );
  }
  if (gitDir.startsWith("--")) throw new DroverError("drover needs git 2.31 or later.");
  const env = { ...outsideAnyRepository(), ...(process.env.GIT_DIR && { GIT_DIR: gitDir }) };
  const shared = isForAgent() ? (await import("./shield.ts")).servedBehind(commonDir) : commonDir;
  return { git: new Git(cwd, env), gitDir, commonDir: shared, worktree: worktree || undefined };
}

/** The environment in which git also reads these folders of objects. */
export function borrowing(objectDirs: string[], env: Env = {}): Env {
  return { ...env, GIT_ALTERNATE_OBJECT_DIRECTORIES: objectDirs.map((dir) => JSON.stringify(dir)).join(":") };
}

/** Only for reading: git would not write an object that it finds there. */
export function withDirtyObjects(clone: Clone, dirty: Clone["dirty"]): Clone {
  if (!dirty) return clone;
  return { ...clone, dirty, git: clone.git.with(borrowing(dirty.all.map((gitDir) => join(gitDir, "objects")))) };
}

export async function resolveCommit(clone: Clone, revision: string): Promise<Commit> {
  // The tree is read from the commit, so a branch that moves meanwhile cannot pair it with another's tree.
  const name = revision.startsWith(":/") ? revision : `${revision}^{commit}`;
  const found = await clone.git.attempt(["cat-file", "--batch"], { stdin: `${name}\n` });
  const [, sha, tree] = /^([0-9a-f]+) commit \d+\ntree ([0-9a-f]+)\n/.exec(found.stdout) ?? [];
  if (!sha || !tree || revision.includes("\n")) {
    throw new DroverError(revision === "HEAD" ? "This branch has no commit yet." : `"${revision}" is not a commit.`);
  }
  return { sha, tree };
}

/** Nothing for an unborn branch, or a ref that was never fetched. */
export function commitAt(clone: Clone, revision: string): Promise<Commit | undefined> {
  return resolveCommit(clone, revision).catch(() => undefined);
}
