// Every commit waits for this, so it asks git once, and loads little: not even `node:fs` or `node:path`.
import { Git, outsideAnyRepository, withoutVariables } from "../git/git.ts";
import type { Env } from "../system/exec.ts";

export interface NewCommit {
  sha: string;
  /** Its branch, by its full name, or `HEAD` where there is none. */
  ref: string;
}

/** What git has in its folder while it rebases, or picks or reverts a series. */
const REPLAYING = ["rebase-merge/head-name", "rebase-apply/next", "sequencer/head"];

/** The commit that git has just made, unless it is one of a series that git is replaying. */
export async function commitJustMade(cwd: string): Promise<NewCommit | undefined> {
  const answer = await new Git(cwd).run(["rev-parse", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD"]);
  const [gitDir = "", sha = "", ref = ""] = answer.split("\n");
  return REPLAYING.some((name) => Bun.file(`${gitDir}/${name}`).size > 0) ? undefined : { sha, ref };
}

const OF_THE_COMMIT = /^GIT_(AUTHOR_(NAME|EMAIL|DATE)|EDITOR|EXEC_PATH|REFLOG_ACTION|CONFIG_PARAMETERS)$/;

/** Without what git adds for its hooks, so that checks run, and are keyed, as they would be from the user's shell. */
export function beforeGit(env: Env): Env {
  const added = `${env.GIT_EXEC_PATH}:`;
  const PATH = env.PATH?.replace(added, "");
  return { ...withoutVariables(outsideAnyRepository(env), OF_THE_COMMIT), PATH };
}
