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
export async function startingPoint(work: TaskSession, base: Commit): Promise<Commit> {
  const { hosted } = work;
  const history = work.history();
  const [opened, pushed] = [lastOf(history, "opened"), lastOf(history, "pushed")];
  if (opened) return (await hosted.fetchPull(await hosted.forge.pull(opened.number), base.sha)).head;
  return pushed ? resolveCommit(hosted.clone, pushed.sha) : base;
}

/** Unfinished work is never pushed as it is, so it is kept even when the user's own commit cannot be made. */
async function commitUnfinished(work: TaskSession, edits: Work, secrets: string[]): Promise<Committed> {
  const { clone } = work.hosted;
  const author = await work.author().catch((error: unknown) => {
    if (!(error instanceof CannotCommit)) throw error;
    return nobody(clone);
  });
  const holder = heldBy(clone, edits.from);
  const message = `${await commitSubject(edits.subject, secrets, holder)}\n\n${await commitBody(edits.summary, secrets, holder)}`;
  const { sha } = await makeCommit(
    clone,
    { ...author, signs: false },
    { tree: edits.tree, parents: [edits.from], message },
  );
  return { sha, message };
}

async function commitFinished(work: TaskSession, edits: Work, secrets: string[]): Promise<Committed> {
  const [author, ground] = await Promise.all([work.author(), work.ground()]);
  return commitWork(work.hosted, edits, {
    ...work.options,
    ...ground,
    root: ground.base,
    author,
    branch: branchOf(work.task),
    secrets,
  });
}

/** The agent's words, as they may be stored. */
export function storable(
  { hosted }: TaskSession,
  { summary, from }: { summary: string; from: string },
  secrets: string[],
): Promise<string> {
  return redact(summary.slice(0, 4000), [...secrets, ...hosted.secrets], heldBy(hosted.clone, from));
}

/** Puts a tree on the task's branch as one commit on top of `from`. */
export async function draft(
  work: TaskSession,
  edits: { tree: string; from: string; summary: string; heard: number; unfinished?: boolean },
  secrets: string[] = [],
): Promise<void> {
  const history = work.history();
  const known = [...secrets, ...work.hosted.secrets];
  const about: Pick<Work, "kind" | "subject"> = lastOf(history, "pushed")
    ? { kind: "repair", subject: "Apply feedback" }
    : { kind: "task", subject: titleOf(work.task, history) };
  const commit = edits.unfinished ? commitUnfinished : commitFinished;
  const { sha, objection } = await commit(work, { ...edits, ...about }, known);
  await work.setBranch(sha);
  work.record({
    type: "drafted",
    sha,
    from: edits.from,
    summary: await storable(work, edits, secrets),
    heard: edits.heard,
    unfinished: edits.unfinished,
    objection,
  });
}

/** Puts a draft on top of what was pushed ahead of it. It may hold the user's own edits, so it is never thrown away. */
export async function carryOver(
  work: TaskSession,
  { sha, from, summary, heard, unfinished }: TaskCandidate,
  head: Commit,
  base: Commit,
): Promise<boolean> {
  const { clone } = work.hosted;
  // After a forced push, merging would bring back what was taken out.
  const isAhead = head.sha !== from && (await isAncestor(clone, from, head.sha));
  const merged = isAhead ? await mergeTrees(clone, head.sha, sha, { attributesOf: base.sha, unions: true }) : undefined;
  const isClean = merged?.conflicts.length === 0 && merged.tree !== head.tree;
  if (isClean && (await lostInMerge(clone, { ours: sha, theirs: head.sha, merged: merged.tree })).length === 0) {
    await draft(work, { tree: merged.tree, from: head.sha, summary, heard, unfinished });
    return true;
  }
  const branch = `${branchOf(work.task)}-${shortSha(sha)}`;
  await clone.git.run(["update-ref", `refs/heads/${branch}`, sha]);
  work.options.say(`${shortSha(sha)} no longer fits the branch. It is kept on ${branch} in ${clone.commonDir}`);
  return false;
}
