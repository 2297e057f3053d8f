import { join } from "node:path";
import { DroverError } from "../system/errors.ts";
import { remove } from "../system/files.ts";
import { newId } from "../system/hash.ts";
import { attributesFolder, type MergeRules } from "./attributes.ts";
import { type Author, commitAs, type NewCommit, nobody } from "./author.ts";
import type { Clone, Commit } from "./clone.ts";
import { type Git, GitError } from "./git.ts";
import type { TreeEntry } from "./tree.ts";

const TRAILER = "Made-by: drover";

/** A commit that the repository lacks is nobody's ancestor. Any other failure is no answer, and throws. */
export async function isAncestor({ git }: Clone, ancestor: string, of: string): Promise<boolean> {
  if (ancestor === of) return true;
  const { exitCode, stderr } = await git.about([ancestor, of], ["merge-base", "--is-ancestor", ancestor, of]);
  // Git reports a commit that it cannot read on the way, and then answers "no".
  if (exitCode === 0 || (exitCode === 1 && !/^error:/m.test(stderr))) return exitCode === 0;
  if ((await git.attempt(["rev-parse", "--quiet", "--verify", `${ancestor}^{commit}`])).exitCode === 1) return false;
  throw new GitError(`git merge-base failed: ${stderr.trim()}`);
}

/** Ends a message with drover's mark and these trailers. Git takes only the last paragraph for trailers. */
export function withTrailers(message: string, trailers: string[] = []): string {
  const text = message.replaceAll("\0", "").trim();
  const missing = [TRAILER, ...trailers].filter((trailer) => !text.split("\n").includes(trailer));
  const endsInTrailers = /\n(\n[\w-]+: .*)+$/.test(text);
  return missing.length > 0 ? `${text}\n${endsInTrailers ? "" : "\n"}${missing.join("\n")}\n` : `${text}\n`;
}

/** A commit by the user, signed if they sign, and marked as drover's. A ref keeps it from being collected. */
export async function makeCommit(
  { git }: Clone,
  author: Author,
  { tree, parents, message }: NewCommit,
  signal?: AbortSignal,
): Promise<Commit> {
  const sha = await commitAs(author, { tree, parents, message: withTrailers(message) }, signal);
  await git.run(["update-ref", keptRef(sha), sha]);
  return { sha, tree };
}

export interface Logged {
  sha: string;
  /** In lower case, as is `committer`. */
  author: string;
  committer: string;
  authoredAt: string;
  signed: boolean;
  byDrover: boolean;
  isMerge: boolean;
  message: string;
}

/** The commits that these arguments of `git rev-list` select, newest first. */
export async function listCommits({ git }: Clone, selection: string[]): Promise<Logged[]> {
  return (await git.list(["rev-list", "--header", "--topo-order", ...selection, "--"])).map((text) => {
    // Not by `^` or `.`, which take a carriage return in a name or a message for a line's end.
    const [sha = "", ...header] = (text.split("\n\n", 1)[0] ?? "").split("\n");
    const fields = (name: string): string[] => header.filter((line) => line.startsWith(name));
    const person = (role: string): string[] => /<([^<>]*)>(?: (\d+))?[^<>]*$/.exec(fields(role)[0] ?? "") ?? [];
    const [, author = "", authoredAt = ""] = person("author ");
    return {
      sha,
      author: author.toLowerCase(),
      committer: person("committer ")[1]?.toLowerCase() ?? "",
      authoredAt,
      signed: fields("gpgsig").length > 0,
      byDrover: text.includes(`\n    ${TRAILER}\n`),
      isMerge: fields("parent ").length > 1,
      message: text.slice(text.indexOf("\n\n") + 2).replace(/(?<![^\n]) {4}/g, ""),
    };
  });
}

function keptRef(sha: string): string {
  return `refs/drover/kept/${sha}`;
}

/** A commit that only serves to check a tree out. A merge reads like a forge's test merge, which message linters pass over. */
export async function scratchCommit(clone: Clone, tree: string, parents: string[]): Promise<Commit> {
  const message = parents.length > 1 ? `Merge ${parents[1]} into ${parents[0]}\n` : "Work in progress\n";
  return { sha: await commitAs(nobody(clone), { tree, parents, message }), tree };
}

/** A commit's files and parents, with its first parent's message and author. It only serves to be checked. */
export async function withMessageOfParent({ git }: Clone, { sha, tree }: Commit): Promise<Commit> {
  const [parents, described] = await Promise.all([
    git.run(["rev-parse", `${sha}^@`]),
    git.run(["log", "-1", "--no-show-signature", "--format=%an%x00%ae%x00%B", `${sha}^`]),
  ]);
  const [name, email, stdin] = described.split("\0");
  const env = { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  const args = ["commit-tree", ...parents.split("\n").flatMap((parent) => ["-p", parent]), tree];
  return { sha: await git.run(args, { stdin, env }), tree };
}

/** The base, as if these heads had been merged into it and not squashed or rebased. Merging it then starts from them. */
export async function asIfMerged(clone: Clone, base: Commit, heads: string[]): Promise<Commit> {
  return heads.length === 0 ? base : scratchCommit(clone, base.tree, [base.sha, ...heads]);
}

export interface Conflict {
  path: string;
  base?: TreeEntry;
  ours?: TreeEntry;
  theirs?: TreeEntry;
}

/** Merges with no checkout. In the tree, a conflicted file holds its markers. */
export async function mergeTrees(
  { git, commonDir }: Clone,
  ours: string,
  theirs: string,
  rules: MergeRules = { attributesOf: theirs },
): Promise<{ tree: string; conflicts: Conflict[] }> {
  const args = ["-c", "merge.conflictStyle=diff3", "merge-tree", "--write-tree", "--no-messages", "-z", ours, theirs];
  using folder = await attributesFolder(git, rules);
  const env = { GIT_DIR: commonDir, GIT_WORK_TREE: folder.path, GIT_ATTR_SOURCE: undefined };
  const { exitCode, stdout, stderr } = await git.attempt(["-C", folder.path, ...args], { env });
  const [tree = "", ...stages] = stdout.split("\0").filter(Boolean);
  if (exitCode > 1 || !/^[0-9a-f]+$/.test(tree)) {
    throw new DroverError(
      /write-tree|usage/.test(stderr) ? "Merging needs git 2.38 or later." : `git merge-tree failed: ${stderr.trim()}`,
    );
  }
  const conflicts = new Map<string, Conflict>();
  for (const line of stages) {
    const [, mode = "", oid = "", stage, path = ""] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
    const side = stage === "1" ? "base" : stage === "2" ? "ours" : "theirs";
    conflicts.set(path, { ...conflicts.get(path), path, [side]: { mode, oid, path } });
  }
  // Some conflicts, such as a folder renamed two ways, belong to no one file.
  if (exitCode === 1 && conflicts.size === 0) conflicts.set(".", { path: "." });
  return { tree, conflicts: [...conflicts.values()] };
}

export async function withEntries({ git, commonDir }: Clone, tree: string, entries: TreeEntry[]): Promise<string> {
  if (entries.length === 0) return tree;
  const env = { GIT_INDEX_FILE: join(commonDir, `index-${newId()}`) };
  try {
    await git.run(["read-tree", tree], { env });
    const stdin = entries.map(({ mode, oid, path }) => `${mode} ${oid}\t${path}\0`).join("");
    await git.run(["update-index", "-z", "--index-info"], { env, stdin });
    return await git.run(["write-tree", "--missing-ok"], { env });
  } finally {
    remove(env.GIT_INDEX_FILE);
  }
}

/** Not a fast-forward or a fetch, which only bring a commit. */
const MAKES_A_COMMIT =
  "^((commit( [(].*[)])?|cherry-pick|revert|(rebase|pull)[^:]* [(](pick|reword|edit|squash|fixup|continue)[)]):|(merge|pull)[^:]*: Merge made)";

/** The commits that were made in this clone, by the reflogs that these arguments of `git rev-list` select. */
export async function madeHere(git: Git, selection: string[]): Promise<string[]> {
  const { stdout } = await git.attempt(["rev-list", "-g", "-E", `--grep-reflog=${MAKES_A_COMMIT}`, ...selection]);
  return stdout.split("\n").filter(Boolean);
}
