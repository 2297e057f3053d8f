import { beforeGit, commitJustMade } from "../ops/post-commit.ts";
import { messageOf } from "../system/errors.ts";
import { bunCommand, startDetached } from "../system/exec.ts";

/** Never fails and never waits: the commit is made, and its check goes on in another process. */
export async function postCommit(): Promise<void> {
  try {
    const cwd = process.cwd();
    const made = await commitJustMade(cwd);
    if (!made) return;
    const command = bunCommand(`${import.meta.dir}/on-commit-main.ts`, made.sha, made.ref);
    startDetached(command, { cwd, env: beforeGit(process.env) });
  } catch (error) {
    console.warn(`drover: no check was started: ${messageOf(error)}`);
  }
}
