import { findConfig, uncommittedConfig } from "../../check/config/source.ts";
import type { RunResult } from "../../config/api.ts";
import { storedReports } from "../../dispatch/review/stored.ts";
import type { Commit } from "../../git/clone.ts";
import { commitAt } from "../../git/clone.ts";
import { Tree } from "../../git/tree.ts";
import { currentBranch, defaultBranchRefs, remoteNames } from "../../repo/branch.ts";
import type { Repo } from "../../repo/repo.ts";
import type { Verdict } from "../../review/findings.ts";
import { headline } from "../../review/report.ts";
import { asItStands } from "../../run/recover.ts";
import { resultOf } from "../../run/result.ts";
import { latestRuns } from "../../store/runs.ts";
import { statusesOf } from "../../store/statuses.ts";
import { inboxItems } from "../inbox.ts";
import type { InboxItem } from "../items.ts";
import { type BranchPull, pullOfBranch } from "./pull.ts";

/** Where a branch stands, from git and the store alone. */
export interface Standing {
  /** The repository on its forge; null without one. */
  repo: string | null;
  /** Null on a detached HEAD. */
  branch: string | null;
  defaultBranch: string;
  /** Null on an unborn branch. */
  sha: string | null;
  /** HEAD against the branch on the forge, as last fetched or seen. */
  sync: "unpushed" | "pushed" | "ahead" | "behind" | "diverged";
  config: { file: string; committed: boolean } | null;
  /** `readOnly`: it is not posted because the user can only read the repository. */
  check: { state: RunResult["state"] | "unfinished"; description: string; posted: boolean; readOnly?: true } | null;
  review: { verdict: Verdict; description: string } | null;
  pull: BranchPull | null;
  /** The inbox's items about that pull request. */
  items: InboxItem[];
}

async function configOf({ clone }: Repo, head: Commit | undefined): Promise<Standing["config"]> {
  const entry = head && (await findConfig(new Tree(clone.git, head.tree)));
  const file = entry?.path ?? uncommittedConfig(clone);
  return file ? { file, committed: entry !== undefined } : null;
}

function checkOf(repo: Repo, sha: string): Standing["check"] {
  const [run] = latestRuns(repo, "check", sha, 1);
  if (!run) return null;
  const result = resultOf(asItStands(repo.store, run));
  if (!result) return { state: "unfinished", description: "Running", posted: false };
  const { state, description } = result;
  const status = statusesOf(repo, sha).find((known) => known.run === run.id);
  const readOnly = status?.failure === "read-only" || undefined;
  return { state, description, posted: status?.posted_to === repo.id, readOnly };
}

function reviewOf(repo: Repo, sha: string): Standing["review"] {
  const report = storedReports(repo, sha).find(({ partial }) => !partial);
  return report ? { verdict: report.verdict, description: headline(report) } : null;
}

async function defaultBranchOf({ clone, remotes }: Repo): Promise<string> {
  const prefix = `refs/remotes/${remotes.base?.name}/`;
  const refs = defaultBranchRefs({ remotes });
  const lines = (await clone.git.run(["for-each-ref", "--format=%(refname) %(symref)", ...refs])).split("\n");
  const found = refs.flatMap((ref) => lines.filter((line) => line.startsWith(`${ref} `)))[0];
  return found?.trim().split(" ").at(-1)?.replace(prefix, "").replace("refs/heads/", "") ?? "main";
}

async function pushedTip(
  repo: Repo,
  names: { remote: string; branch: string }[],
): Promise<{ branch: string; sha: string } | undefined> {
  for (const { remote, branch } of names) {
    const commit = await commitAt(repo.clone, `refs/remotes/${remote}/${branch}`);
    if (commit) return { branch, sha: commit.sha };
  }
  return undefined;
}

async function syncOf({ clone }: Repo, head: string, pushed?: string, seen?: string): Promise<Standing["sync"]> {
  // A head that this clone lacks was pushed by a repair, or by someone else.
  const unfetched = seen !== undefined && seen !== head && seen !== pushed && !(await commitAt(clone, seen));
  if (!pushed) return seen === head ? "pushed" : "unpushed";
  if (pushed === head) return unfetched ? "behind" : "pushed";
  const counts = await clone.git.run(["rev-list", "--left-right", "--count", `${head}...${pushed}`]);
  const [ahead, behind] = counts.split("\t").map(Number);
  if (!ahead) return "behind";
  return behind || unfetched ? "diverged" : "ahead";
}

export async function standingOf(repo: Repo): Promise<Standing> {
  const { clone, remotes } = repo;
  const [branch, head, defaultBranch, published] = await Promise.all([
    currentBranch(clone),
    commitAt(clone, "HEAD"),
    defaultBranchOf(repo),
    remoteNames(repo),
  ]);
  // A branch that tracks the default branch started there, and is not pushed there.
  const names = published.filter((name) => name.branch === branch || name.branch !== defaultBranch);
  const [config, pushed] = await Promise.all([configOf(repo, head), pushedTip(repo, names)]);
  const tips = [head, pushed].flatMap((tip) => tip?.sha ?? []);
  const pull =
    branch && branch !== defaultBranch ? pullOfBranch(repo.store, repo.id, pushed?.branch ?? branch, tips) : null;
  return {
    repo: remotes.base?.address ? repo.id : null,
    branch: branch ?? null,
    defaultBranch,
    sha: head?.sha ?? null,
    sync: head ? await syncOf(repo, head.sha, pushed?.sha, pull?.sha) : "unpushed",
    config,
    check: head ? checkOf(repo, head.sha) : null,
    review: head ? reviewOf(repo, head.sha) : null,
    pull,
    items: pull ? inboxItems(repo.store).filter((item) => item.repo === repo.id && item.pr === pull.number) : [],
  };
}
