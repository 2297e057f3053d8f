import { redact } from "../../config/mask.ts";
import type { HostedCheck, QueueRemoval } from "../../forge/progress.ts";
import type { Clone, Commit } from "../../git/clone.ts";
import { changedFiles, mergeBase } from "../../git/diff.ts";
import { type Logged, listCommits } from "../../git/history.ts";
import { heldBy } from "../../git/holder.ts";
import { signatureOf } from "../../repair/failures/signature.ts";
import type { PullCommits } from "../../repo/hosted.ts";
import { tellsOfInterruption } from "../../run/result.ts";
import { isKnownFlake } from "../../store/flakes.ts";
import { messageOf } from "../../system/errors.ts";
import { someOf } from "../../system/text.ts";
import { type Evidence, hostedEvidence } from "../act/triage.ts";
import { isSameRun } from "../decide/checks.ts";
import type { FactsInHand } from "../observe/observe.ts";
import type { Session } from "../session.ts";

const MOST_LOGS = 3;

export function fetchQueueCommit({ hosted, number }: Session, sha: string): Promise<Commit> {
  return hosted.fetchCommit("queue", number, sha);
}

/**
 * The commit that the queue built this entry's fetched commit `sha` on: the entry ahead, or the base. A merge or a
 * squash adds one commit. A rebase adds a copy of each of the pull request's, which keeps its author and their date.
 */
export async function queuedOn(clone: Clone, { head, base }: PullCommits, sha: string): Promise<string> {
  const mark = ({ author, authoredAt }: Logged): string => `${author} ${authoredAt}`;
  const own = await listCommits(clone, ["--no-merges", `${base.sha}..${head.sha}`]);
  const uncopied = Map.groupBy(own, mark);
  const line = await listCommits(clone, ["--first-parent", `--max-count=${own.length}`, sha]);
  const copies = line.findIndex((commit) => !uncopied.get(mark(commit))?.pop());
  return clone.git.run(["rev-parse", "--verify", `${sha}~${Math.max(1, copies < 0 ? line.length : copies)}`]);
}

/** The checks of the entry ahead; none when this one was at the front. Nothing, when the forge has dropped the commit. */
async function checksAhead(
  session: Session,
  { commits }: FactsInHand,
  sha: string,
): Promise<HostedCheck[] | undefined> {
  try {
    await fetchQueueCommit(session, sha);
  } catch (error) {
    if (/not our ref|unadvertised object/.test(messageOf(error))) return undefined;
    throw error;
  }
  const parent = await queuedOn(session.hosted.clone, commits, sha);
  return parent === commits.base.sha ? [] : session.forge.checksOn(parent);
}

/** Reads why it was thrown out. Unless that was its own failure, it goes back in. */
export async function readRemoval(
  session: Session,
  facts: FactsInHand,
  { id, reason, sha }: QueueRemoval,
): Promise<void> {
  const { head, base } = facts.commits;
  const requeue = (why: string): void => {
    session.record({ type: "requeue", removal: id, why });
    session.options.say(`It left the merge queue because ${why}`);
  };
  const handBack = (why: string, detail?: string): void =>
    void session.record({ type: "unapproved", reason: why, head: head.sha, detail });
  if (reason === "conflict") return requeue("it conflicted with what was ahead of it");
  const red = sha ? (await session.forge.checksOn(sha)).filter(({ state }) => state === "failed") : [];
  const failed = red.filter((check) => check.job || !tellsOfInterruption(check.description));
  if (failed.length === 0 && red.length > 0) return requeue("drover was stopped while it checked the queue's commit");
  if (!sha || failed.length === 0) {
    return reason === "timed-out"
      ? requeue("its checks timed out")
      : handBack("it failed in the merge queue, and no check says why");
  }

  const { clone } = session.hosted;
  const changed = (await changedFiles(clone, await mergeBase(clone, base.sha, head.sha), head.sha)).map(
    ({ path }) => path,
  );
  const ahead = await checksAhead(session, facts, sha);
  const own: { name: string; excerpt: string }[] = [];
  const read: (Evidence & { check: HostedCheck })[] = [];
  for (const check of failed) read.push({ ...(await hostedEvidence(session, check, ahead ?? [], changed)), check });
  const leaders = read.filter(({ cause }) => cause !== "summary").map(({ check }) => check);
  for (const { cause, excerpt, check } of read) {
    if (cause === "summary" && leaders.some((leader) => isSameRun(leader, check))) continue;
    const isFlake = isKnownFlake(session.store, session.subject.repo, signatureOf(check.name, excerpt).id);
    if (["billing", "setup", "summary"].includes(cause) || (cause === "real" && !isFlake))
      own.push({ name: check.name, excerpt });
  }
  const namesOf = (checks: { name: string }[]): string => someOf(checks.map(({ name }) => name));
  if (own.length === 0) return requeue(`${namesOf(failed)} flaked, or failed for the pull request ahead of it`);
  const doubt = ahead ? "" : ", on a commit that is gone, so it may have been the fault of the one ahead";
  // The queue's commit is not the head, so no list of the pull request's checks shows these.
  const logs = own.slice(0, MOST_LOGS).map(({ name, excerpt }) => `${name}:\n${excerpt}`);
  const detail = await redact(logs.join("\n\n"), session.hosted.secrets, heldBy(clone, head.sha));
  handBack(`${namesOf(own)} failed in the merge queue${doubt}`, detail);
}
