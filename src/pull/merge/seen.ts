// Whether a pull request is still the change that the user has seen: the same commit, for the same base.

import type { PullRequest } from "../../forge/pulls.ts";
import { resolveCommit } from "../../git/clone.ts";
import { mergeBase, patchText } from "../../git/diff.ts";
import { asIfMerged } from "../../git/history.ts";
import { currentBranch, publishedNames } from "../../repo/branch.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import { DroverError } from "../../system/errors.ts";
import { shortSha } from "../../system/text.ts";
import { covers, eventsOf } from "../events.ts";
import type { FactsInHand } from "../observe/observe.ts";
import { carriesStrays } from "../observe/stack.ts";
import type { Session } from "../session.ts";
import { pullHistory } from "../stored.ts";
import { lastShown } from "./shown.ts";

const MOST_DIFF_SHOWN = 40_000;

/** What the user says that they have seen. What it leaves out is taken from their clone, or from what drover has shown. */
export interface Claim {
  sha?: string;
  base?: string;
  /** The base, if they name none and have been shown none. */
  assumedBase?: string;
  /** Where the diff that they read began. */
  since?: string;
}

export interface Difference {
  head: string;
  /** Set when it is the base that they have not seen. */
  base?: string;
  explanation: string;
  diff: string;
  /** The diff is all that it brings to the base, and not only what is new to the user. */
  whole: boolean;
  /** The diff is too long to print whole, so printing it does not show it. */
  cut: boolean;
}

type HeadBranch = Omit<PullRequest["head"], "sha">;

async function localTip({ user }: HostedRepo, { branch, repo }: HeadBranch): Promise<string | undefined> {
  if (!user) return undefined;
  const isCurrent = (await publishedNames(user)).some(
    (name) => name.branch === branch && name.repo.owner.toLowerCase() === repo?.owner.toLowerCase(),
  );
  const local = isCurrent ? await currentBranch(user.clone) : branch;
  return (
    (await user.clone.git.attempt(["rev-parse", "--quiet", "--verify", `refs/heads/${local}`])).stdout.trim() ||
    undefined
  );
}

/** The commit that the user has seen: the one they name, else their own tip of the branch, else the one last shown. */
export async function seenCommit(
  { hosted, number }: Pick<Session, "hosted" | "number">,
  head: HeadBranch,
  named?: string,
): Promise<{ sha: string; how: string } | undefined> {
  if (named !== undefined) {
    if (!/^[0-9a-f]{7,64}$/i.test(named)) throw new DroverError("--sha takes a commit's id, of at least 7 characters.");
    const found = await resolveCommit(hosted.clone, named.toLowerCase()).catch(() => undefined);
    return { sha: found?.sha.startsWith(named.toLowerCase()) ? found.sha : named, how: "you named" };
  }
  const tip = await localTip(hosted, head);
  if (tip) return { sha: tip, how: "your branch is at" };
  const shown = lastShown(hosted.store, { repo: hosted.id, number }).sha;
  return shown ? { sha: shown, how: "drover last showed you" } : undefined;
}

/**
 * The base that the user knows. If drover has shown none, that is the one it has always had. Whoever knows the parent,
 * and where that was going, knows where drover's retarget leads.
 */
async function seenBase(session: Session, number: number, actual: string, assumed?: string): Promise<string> {
  const { store, subject, forge } = session;
  const { repo } = subject;
  const moves = eventsOf(pullHistory(store, repo, number), "retargeting");
  let known = lastShown(store, { repo, number }).base ?? assumed ?? (await forge.formerBase(number)) ?? actual;
  for (const { parent, from, to } of moves) if (from === known) known = await seenBase(session, parent, to);
  return known;
}

/** Nothing, when the user has seen this head for this base. */
export async function differenceFromSeen(
  session: Session,
  facts: FactsInHand,
  claim: Claim,
): Promise<Difference | undefined> {
  const { clone } = session.hosted;
  const { head } = facts.commits;
  // Against the base itself, a diff would hide what it undoes of a parent that was squashed.
  const base = await asIfMerged(clone, facts.commits.base, facts.seen.stack?.landedHeads ?? []);
  const { url, base: target } = facts.seen.pull;
  const [commit, branch] = await Promise.all([
    seenCommit(session, facts.seen.pull.head, claim.sha),
    claim.base ?? seenBase(session, session.number, target.branch, claim.assumedBase),
  ]);
  const difference = (explanation: string, diff: string, whole: boolean = false): Difference => {
    const cut = diff.length > MOST_DIFF_SHOWN;
    const shown = cut ? `${diff.slice(0, MOST_DIFF_SHOWN)}\n[cut; the rest is at ${url}]` : diff;
    return {
      head: head.sha,
      base: branch === target.branch ? undefined : target.branch,
      explanation,
      diff: shown,
      whole,
      cut,
    };
  };
  const wholeChange = async (lead: string): Promise<Difference> =>
    difference(lead, await patchText(clone, await mergeBase(clone, base.sha, head.sha), head.sha), true);

  if (branch !== target.branch) return wholeChange(`its base is ${target.branch}, not ${branch}`);
  if (!commit) return wholeChange(`you have not been shown its head, ${shortSha(head.sha)}`);
  if (
    !covers(facts.history, commit.sha, head.sha) ||
    (await carriesStrays(clone, facts.commits, facts.seen.stack, commit.sha))
  ) {
    const lead = `${commit.how} ${shortSha(commit.sha)}, but the head is ${shortSha(head.sha)}`;
    // The commit that they know may never have been pushed. Or it has the same files, and brings others to the base.
    const diff = await patchText(clone, commit.sha, head.sha).catch(() => undefined);
    return diff ? difference(lead, diff) : wholeChange(lead);
  }
  const isRewritten = claim.since && claim.since !== (await mergeBase(clone, base.sha, commit.sha));
  return isRewritten ? wholeChange(`its base has changed, so that it brings other changes to ${branch}`) : undefined;
}
