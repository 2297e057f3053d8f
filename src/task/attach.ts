import { resumeCommand } from "../agent/open.ts";
import { checkOutInstalled } from "../dispatch/repair.ts";
import { resolveCommit } from "../git/clone.ts";
import { lockPull } from "../repo/lock.ts";
import { DroverError } from "../system/errors.ts";
import { startingPoint } from "./drafts.ts";
import { salvage, UNFINISHED } from "./keep.ts";
import type { TaskSession } from "./session.ts";
import { lastOf, standingDraft, stateOf } from "./task.ts";

/** Hands the terminal to the agent's conversation, in the task's worktree. Returns whether files were edited there. */
export async function attachTo(work: TaskSession): Promise<boolean> {
  const { task, hosted, options } = work;
  const history = work.history();
  const conversation = lastOf(history, "conversed");
  if (!conversation)
    throw new DroverError(
      `Task ${task.id} has no saved conversation. A command agent keeps none; use "drover task say".`,
    );
  using _lock = lockPull(task.repo, `task-${task.id}`, options.command);
  await salvage(work, UNFINISHED);
  {
    const { base, baseConfig } = await work.ground();
    const last = standingDraft(work.history());
    const isUnpushed = last && last.sha !== lastOf(history, "pushed")?.sha;
    const start = await (isUnpushed ? resolveCommit(hosted.clone, last.sha) : startingPoint(work, base));
    await using workspace = await work.openWorkspace(start.sha);
    await checkOutInstalled(workspace, start, { base, baseConfig });
    const where = {
      store: work.store,
      worktree: workspace.worktree,
      provider: options.choices.provider,
      repoDir: hosted.user?.clone.worktree,
    };
    const { argv, env } = await resumeCommand(hosted.settings, conversation.session, where);
    // Should the terminal be closed, this tells the next command to look for edits.
    work.record({ type: "conversed", session: conversation.session, worktree: workspace.worktree });
    await Bun.spawn(argv, { cwd: workspace.worktree, env, stdio: ["inherit", "inherit", "inherit"] }).exited;
  }
  // Before the plan is approved, edits are kept for the agent to go on from, and are not pushed as they are.
  return salvage(work, {
    summary: "Edits from an interactive session.",
    unfinished: stateOf(work.history()) === "PLANNING",
  });
}
