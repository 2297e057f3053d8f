import type { HostedCheck, QueueRemoval } from "../../forge/progress.ts";
import { type Commit, resolveCommit } from "../../git/clone.ts";
import { changedFiles, mergeBase } from "../../git/diff.ts";
import { isKnownFlake } from "../../store/flakes.ts";
import { someOf } from "../../system/text.ts";
import { hostedEvidence } from "../act/triage.ts";
import { signatureOf } from "../ci/signature.ts";
import type { Scene } from "../observe/observe.ts";
import type { Session } from "../session.ts";

export async function fetchQueueCommit({ hosted, number }: Session, sha: string): Promise<Commit> {
  await hosted.mirror.fetch({ [`refs/drover/queue/${number}`]: sha });
  return resolveCommit(hosted.project.clone, sha);
}

/** The checks of the queue's commit for the entry ahead; none when this one was at the front. */
async function checksAhead(session: Session, scene: Scene, sha: string): Promise<HostedCheck[]> {
  const { git } = session.hosted.project.clone;
  const commit = await fetchQueueCommit(session, sha).catch(() => undefined);
  const parent = commit && (await git.run(["rev-parse", `${sha}^1`]));
  return parent && parent !== scene.seen.baseSha ? session.progress.checksOn(parent) : [];
}

/** Reads why it was thrown out. Unless that was its own failure, it goes back in. */
export async function readRemoval(session: Session, scene: Scene, { id, reason, sha }: QueueRemoval): Promise<void> {
  const { head, base } = scene.commits;
  const requeue = (why: string): void => {
    session.record({ type: "requeue", removal: id, why });
    session.options.say(`It left the merge queue because ${why}`);
  };
  const handBack = (why: string): void => void session.record({ type: "unapproved", reason: why, head: head.sha });
  if (reason === "conflict") return requeue("it conflicted with what was ahead of it");
  const failed = sha ? (await session.progress.checksOn(sha)).filter(({ state }) => state === "failed") : [];
  if (!sha || failed.length === 0) {
    return reason === "timed-out"
      ? requeue("its checks timed out")
      : handBack("it failed in the merge queue, and no check says why");
  }

  const { clone } = session.hosted.project;
  const changed = (await changedFiles(clone, await mergeBase(clone, base.sha, head.sha), head.sha)).map(
    ({ path }) => path,
  );
  const ahead = await checksAhead(session, scene, sha);
  const own: string[] = [];
  for (const check of failed) {
    const { cause, excerpt } = await hostedEvidence(session, check, ahead, changed);
    const isFlake = isKnownFlake(session.account.repo, signatureOf(check.name, excerpt).id);
    if (cause === "billing" || (cause === "real" && !isFlake)) own.push(check.name);
  }
  if (own.length > 0) handBack(`${someOf(own)} failed in the merge queue`);
  else requeue(`${someOf(failed.map(({ name }) => name))} flaked, or failed for the pull request ahead of it`);
}
