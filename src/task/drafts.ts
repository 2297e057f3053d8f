import { type Committed, commitWork, type Work } from "../change/commit.ts";
import { commitBody, commitSubject } from "../change/message.ts";
import { redact } from "../config/mask.ts";
import { CannotCommit, nobody } from "../git/author.ts";
import { type Commit, resolveCommit } from "../git/clone.ts";
import { isAncestor, makeCommit, mergeTrees } from "../git/history.ts";
import { heldBy } from "../git/holder.ts";
import { lostInMerge } from "../repair/conflicts/losses.ts";
import { shortSha } from "../system/text.ts";
import type { TaskCandidate } from "./decide.ts";
import type { TaskSession } from "./session.ts";
import { branchOf, lastOf, titleOf } from "./task.ts";

/** The commit that new work goes on top of: the pull request's head, the last push, or else the base. */
export async function startingPoint(desk: TaskSession, base: Commit): Promise<Commit> {
  const { hosted } = desk;
  const history = desk.history();
  const [opened, pushed] = [lastOf(history, "opened"), lastOf(history, "pushed")];
  if (opened) return (await hosted.fetchPull(await hosted.forge.pull(opened.number), base.sha)).head;
  return pushed ? resolveCommit(hosted.clone, pushed.sha) : base;
}

/** Unfinished work is never pushed as it is, so it is kept even when the user's own commit cannot be made. */
async function commitUnfinished(desk: TaskSession, work: Work, secrets: string[]): Promise<Committed> {
  const { clone } = desk.hosted;
  const author = await desk.author().catch((error: unknown) => {
    if (!(error instanceof CannotCommit)) throw error;
    return nobody(clone);
  });
  const holder = heldBy(clone, work.from);
  const message = `${await commitSubject(work.subject, secrets, holder)}\n\n${await commitBody(work.summary, secrets, holder)}`;
  const { sha } = await makeCommit(
    clone,
    { ...author, signs: false },
    { tree: work.tree, parents: [work.from], message },
  );
  return { sha, message };
}

async function commitFinished(desk: TaskSession, work: Work, secrets: string[]): Promise<Committed> {
  const [author, ground] = await Promise.all([desk.author(), desk.ground()]);
  return commitWork(desk.hosted, work, {
    ...desk.options,
    ...ground,
    root: ground.base,
    author,
    branch: branchOf(desk.task),
    secrets,
  });
}

/** Puts a tree on the task's branch as one commit on top of `from`. */
export async function draft(
  desk: TaskSession,
  work: { tree: string; from: string; summary: string; heard: number; unfinished?: boolean },
  secrets: string[] = [],
): Promise<void> {
  const history = desk.history();
  const known = [...secrets, ...desk.hosted.secrets];
  const holder = heldBy(desk.hosted.clone, work.from);
  const about: Pick<Work, "kind" | "subject"> = lastOf(history, "pushed")
    ? { kind: "repair", subject: "Apply feedback" }
    : { kind: "task", subject: titleOf(desk.task, history) };
  const commit = work.unfinished ? commitUnfinished : commitFinished;
  const { sha, objection } = await commit(desk, { ...work, ...about }, known);
  await desk.setBranch(sha);
  desk.record({
    type: "drafted",
    sha,
    from: work.from,
    summary: await redact(work.summary.slice(0, 4000), known, holder),
    heard: work.heard,
    unfinished: work.unfinished,
    objection,
  });
}

/** Puts a draft on top of what was pushed ahead of it. It may hold the user's own edits, so it is never thrown away. */
export async function carryOver(
  desk: TaskSession,
  { sha, from, summary, heard, unfinished }: TaskCandidate,
  head: Commit,
  base: Commit,
): Promise<boolean> {
  const { clone } = desk.hosted;
  // After a forced push, merging would bring back what was taken out.
  const isAhead = head.sha !== from && (await isAncestor(clone, from, head.sha));
  const merged = isAhead ? await mergeTrees(clone, head.sha, sha, { attributesOf: base.sha, unions: true }) : undefined;
  const isClean = merged?.conflicts.length === 0 && merged.tree !== head.tree;
  if (isClean && (await lostInMerge(clone, { ours: sha, theirs: head.sha, merged: merged.tree })).length === 0) {
    await draft(desk, { tree: merged.tree, from: head.sha, summary, heard, unfinished });
    return true;
  }
  const branch = `${branchOf(desk.task)}-${shortSha(sha)}`;
  await clone.git.run(["update-ref", `refs/heads/${branch}`, sha]);
  desk.options.say(`${shortSha(sha)} no longer fits the branch. It is kept on ${branch} in ${clone.commonDir}`);
  return false;
}
