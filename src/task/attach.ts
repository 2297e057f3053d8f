import { resumeCommand } from "../agent/open.ts";
import { resolveCommit } from "../git/clone.ts";
import { checkOutInstalled } from "../repair/installs.ts";
import { lockPull } from "../repo/lock.ts";
import { DroverError } from "../system/errors.ts";
import type { Desk } from "./desk.ts";
import { startingPoint } from "./drafts.ts";
import { salvage, UNFINISHED } from "./keep.ts";
import { lastOf, stateOf } from "./task.ts";

/** Hands the terminal to the agent's conversation, in the task's worktree. Returns whether files were edited there. */
export async function attachTo(desk: Desk): Promise<boolean> {
  const { task, hosted, options } = desk;
  const history = desk.history();
  const conversation = lastOf(history, "conversed");
  if (!conversation)
    throw new DroverError(
      `Task ${task.id} has no saved conversation. A command agent keeps none; use "drover task say".`,
    );
  using _lock = lockPull(task.repo, `task-${task.id}`, options.command);
  await salvage(desk, UNFINISHED);
  {
    const { base, baseConfig } = await desk.ground();
    const last = lastOf(desk.history(), "drafted");
    const isUnpushed = last && last.sha !== lastOf(history, "pushed")?.sha;
    const start = await (isUnpushed ? resolveCommit(hosted.clone, last.sha) : startingPoint(desk, base));
    await using workspace = await desk.openWorkspace(start.sha);
    await checkOutInstalled(workspace, start, baseConfig);
    const where = {
      store: desk.store,
      worktree: workspace.worktree,
      provider: options.choices.provider,
      repoDir: hosted.user?.clone.worktree,
    };
    const { argv, env } = await resumeCommand(hosted.settings, conversation.session, where);
    // Should the terminal be closed, this tells the next command to look for edits.
    desk.record({ type: "conversed", session: conversation.session, worktree: workspace.worktree });
    await Bun.spawn(argv, { cwd: workspace.worktree, env, stdio: ["inherit", "inherit", "inherit"] }).exited;
  }
  // Before the plan is approved, edits are kept for the agent to go on from, and are not pushed as they are.
  return salvage(desk, {
    summary: "Edits from an interactive session.",
    unfinished: stateOf(desk.history()) === "PLANNING",
  });
}
