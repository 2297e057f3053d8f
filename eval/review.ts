import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Git, outsideAnyRepository } from "../src/git/git.ts";
import type { MergedFinding } from "../src/review/findings.ts";
import { capture } from "../src/system/exec.ts";
import { packageRoot } from "../src/system/paths.ts";
import type { Case } from "./case.ts";

export interface Review {
  verdict: string;
  findings: MergedFinding[];
  dropped: MergedFinding[];
  verifyProblem?: string;
  usage?: { costUsd?: number | null };
}

/** The trees before and after the change, in the repository's objects. */
async function treesOf(git: Git, { source }: Case): Promise<string[]> {
  if ("repository" in source) {
    const { repository, before, after } = source;
    await git.run(["fetch", "-q", "--depth=1", "--no-tags", "--no-write-fetch-head", "--", repository, before, after]);
    return [`${before}^{tree}`, `${after}^{tree}`];
  }
  const trees: string[] = [];
  for (const files of [source.before, source.after]) {
    await git.run(["rm", "-rqf", "--ignore-unmatch", "."]);
    for (const [path, text] of Object.entries(files)) await Bun.write(join(git.cwd, path), text);
    await git.run(["add", "--force", "."]);
    trees.push(await git.run(["write-tree"]));
  }
  return trees;
}

/** The old files on `main`, and the change as one commit on a branch. */
async function createRepository(dir: string, change: Case): Promise<void> {
  mkdirSync(dir);
  // Without the user's hooks, signing and ignore rules.
  const git = new Git(dir, { ...outsideAnyRepository(), GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" });
  const commit = (stdin: string, ...args: string[]): Promise<string> =>
    git.run(["-c", "user.name=Dev", "-c", "user.email=dev@example.com", "commit-tree", ...args], { stdin });
  const isSha256 = "repository" in change.source && change.source.after.length === 64;
  await git.run(["init", "-q", "-b", "change", `--object-format=${isSha256 ? "sha256" : "sha1"}`]);
  const [before = "", after = ""] = await treesOf(git, change);
  const base = await commit("Start the project", before);
  await git.run(["branch", "main", base]);
  await git.run(["reset", "-q", "--hard", await commit(change.title, "-p", base, after)]);
}

/** Runs the gate with the user's settings and an empty store. The case's name and labels stay out of the repository. */
export async function review(change: Case, scratch: string): Promise<Review> {
  const cwd = join(scratch, "project");
  await createRepository(cwd, change);
  const folders = { XDG_STATE_HOME: join(scratch, "state"), XDG_CACHE_HOME: join(scratch, "cache") };
  const argv = [join(packageRoot, "bin/drover"), "review", "--base", "main", "--json"];
  const { exitCode, stdout, stderr } = await capture(argv, { cwd, env: { ...outsideAnyRepository(), ...folders } });
  if (exitCode === 0 || exitCode === 1) return JSON.parse(stdout);
  console.error(stderr.trim());
  // The judges that did answer were still paid for.
  const usage = stdout.startsWith("{") ? JSON.parse(stdout).usage : undefined;
  return { verdict: "error", findings: [], dropped: [], usage };
}
