import { currentBranch, publishedNames } from "../../check/branch.ts";
import type { MergeMethod } from "../../forge/progress.ts";
import { resolveCommit } from "../../git/clone.ts";
import { mergeBase, patchText } from "../../git/diff.ts";
import { DroverError } from "../../system/errors.ts";
import { UNINTERRUPTED } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { approvalIn, covers } from "../events.ts";
import type { Scene } from "../observe/observe.ts";
import type { Session } from "../session.ts";
import { lockMergeCall } from "./call-lock.ts";
import { lastShown } from "./shown.ts";

const MOST_DIFF_SHOWN = 40_000;

/** The head is not the commit that the user has seen. */
export interface Difference {
  seen: string | undefined;
  head: string;
  explanation: string;
  diff: string;
}

async function localTip({ hosted: { user } }: Session, { seen: { pull } }: Scene): Promise<string | undefined> {
  if (!user) return undefined;
  const { branch, repo } = pull.head;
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
async function seenCommit(
  session: Session,
  scene: Scene,
  named: string | undefined,
): Promise<{ sha: string; how: string } | undefined> {
  if (named !== undefined) {
    if (!/^[0-9a-f]{7,64}$/i.test(named)) throw new DroverError("--sha takes a commit's id, of at least 7 characters.");
    const found = await resolveCommit(session.hosted.project.clone, named.toLowerCase()).catch(() => undefined);
    return { sha: found?.sha.startsWith(named.toLowerCase()) ? found.sha : named, how: "you named" };
  }
  const tip = await localTip(session, scene);
  if (tip) return { sha: tip, how: "your branch is at" };
  const shown = lastShown({ repo: session.account.repo, number: session.number });
  return shown ? { sha: shown, how: "drover last showed you" } : undefined;
}

/** Nothing, when the head is the commit that the user has seen. */
export async function differenceFromSeen(
  session: Session,
  scene: Scene,
  named: string | undefined,
): Promise<Difference | undefined> {
  const { clone } = session.hosted.project;
  const { head, base } = scene.commits;
  const seen = await seenCommit(session, scene, named);
  if (seen && covers(scene.history, seen.sha, head.sha)) return undefined;
  const fromSeen = seen && (await patchText(clone, seen.sha, head.sha).catch(() => undefined));
  const diff = fromSeen ?? (await patchText(clone, await mergeBase(clone, base.sha, head.sha), head.sha));
  const lead = seen
    ? `${seen.how} ${shortSha(seen.sha)}, but the head is ${shortSha(head.sha)}`
    : `you have not been shown its head, ${shortSha(head.sha)}`;
  const cut = diff.length > MOST_DIFF_SHOWN ? `\n[cut; the rest is at ${scene.seen.pull.url}]` : "";
  const explanation = `${lead}. Above is ${fromSeen === undefined ? "the whole change" : "the difference"}`;
  return { seen: seen?.sha, head: head.sha, explanation, diff: diff.slice(0, MOST_DIFF_SHOWN) + cut };
}

/** Records the user's word. Only a command or a click of theirs calls this. Giving it again lifts the merge's caps. */
export function approve(session: Session, { seen }: Scene, method?: MergeMethod): void {
  const { head, base } = seen.pull;
  session.record({ type: "approved", sha: head.sha, base: base.branch, method, removal: seen.removal?.id ?? null });
}

/**
 * Ends an approval at once, without the pull request's lock, and takes it out of the queue.
 * Returns whether that came too late, because it has merged.
 */
export async function withdraw(session: Session): Promise<boolean> {
  const { progress, number } = session;
  if (approvalIn(session.history())) session.record({ type: "unapproved" });
  using _call = await lockMergeCall(session, UNINTERRUPTED.stop);
  const { queue, pull } = await progress.snapshot(number);
  if (!queue) return pull.state === "merged";
  await progress.dequeue(number);
  session.record({ type: "dequeued" });
  return (await session.hosted.pulls.get(number)).state === "merged";
}
