import { resolveCommit } from "../git/clone.ts";
import { isAncestor } from "../git/history.ts";
import { unpushedRepair } from "../pull/events.ts";
import { lockPull, PullBusyError } from "../repo/lock.ts";
import { draft } from "./drafts.ts";
import type { TaskSession } from "./session.ts";
import { branchOf, lastHeard, lastOf, standingDraft, type TaskHistory } from "./task.ts";

const STOP_WAIT_MS = 30_000;

export const UNFINISHED = { summary: "Unfinished work.", unfinished: true };

/** Whether the agent or the user was let into the worktree, and nothing has been recorded of what came of it. */
export function hasLooseEdits(history: TaskHistory): boolean {
  const steps = ["asked", "conversed", "planned", "drafted", "answered", "failed"];
  const last = history.findLast(({ type }) => steps.includes(type));
  return last?.type === "conversed" || (last?.type === "asked" && last.role === "implement");
}

/** Drafts whatever was edited in the task's worktree and never committed, by a killed agent or by the user. */
export async function salvage(work: TaskSession, how: { summary: string; unfinished: boolean }): Promise<boolean> {
  const history = work.history();
  const last = standingDraft(history);
  await using workspace = await work.openWorkspace(last?.sha ?? "");
  if (!workspace.sha) return false;
  const { clone } = work.hosted;
  const [start, tree] = await Promise.all([resolveCommit(clone, workspace.sha), workspace.capture()]);
  if (tree === start.tree || (last && tree === (await resolveCommit(clone, last.sha)).tree)) return false;
  // An unpushed draft is replaced, so that what it was held for is never slipped in underneath.
  const unpushed = history.find(
    (event) =>
      event.type === "drafted" &&
      event.sha === start.sha &&
      !history.some((other) => other.type === "pushed" && other.sha === start.sha),
  );
  await draft(work, {
    tree,
    from: unpushed?.type === "drafted" ? unpushed.from : start.sha,
    heard: lastHeard(history),
    ...how,
  });
  return true;
}

/** Waits for whoever is working on the task, or on its pull request, to notice that it is over. */
async function lockWhenFree({ task, options }: TaskSession, subject: number | `task-${number}`): Promise<Disposable> {
  for (const deadline = performance.now() + STOP_WAIT_MS; ; await Bun.sleep(100)) {
    try {
      return lockPull(task.repo, subject, options.command);
    } catch (error) {
      if (!(error instanceof PullBusyError) || performance.now() > deadline) throw error;
    }
  }
}

export interface Kept {
  sha: string;
  branch: string;
  /** The repository that has the branch. */
  repository: string;
}

async function copyToUser({ task, hosted: { clone, user } }: TaskSession, branch: string, sha: string): Promise<Kept> {
  const ref = `refs/heads/${branch}`;
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head"];
  // Not forced: a branch of that name with other work on it is left as it is.
  const copied = await user?.clone.git.attempt(["fetch", ...flags, clone.commonDir, `${ref}:${ref}`]);
  return { sha, branch, repository: copied?.exitCode === 0 ? task.clone : clone.commonDir };
}

async function keepDraft(work: TaskSession): Promise<Kept | undefined> {
  using _lock = await lockWhenFree(work, `task-${work.task.id}`);
  if (lastOf(work.history(), "asked")?.role === "implement" || hasLooseEdits(work.history()))
    await salvage(work, UNFINISHED);
  const history = work.history();
  const [last, pushed] = [standingDraft(history), lastOf(history, "pushed")];
  if (!last || (pushed && (await isAncestor(work.hosted.clone, last.sha, pushed.sha)))) return undefined;
  return copyToUser(work, branchOf(work.task), last.sha);
}

/** A repair of the task's pull request. It gets a branch of its own if the task's has a draft on it. */
async function keepRepair(work: TaskSession, hasDraft: boolean): Promise<Kept | undefined> {
  const session = work.session();
  if (!session) return undefined;
  using _lock = await lockWhenFree(work, session.number);
  const sha = unpushedRepair(session.history());
  if (!sha) return undefined;
  const branch = branchOf(work.task) + (hasDraft ? "-repair" : "");
  await work.hosted.clone.git.run(["update-ref", `refs/heads/${branch}`, sha]);
  return copyToUser(work, branch, sha);
}

/** Sees that a dropped task's unpushed work is on a branch, in the user's clone if that is at hand. */
export async function keepWork(work: TaskSession): Promise<Kept[]> {
  const drafted = await keepDraft(work);
  const places = [drafted, await keepRepair(work, drafted !== undefined)].filter((kept) => kept !== undefined);
  if (!Bun.deepEquals(places, lastOf(work.history(), "kept")?.places ?? [])) work.record({ type: "kept", places });
  return places;
}
