// Linters of commit messages. drover writes the message, so no agent can mend what they refuse.
import { failureLogs } from "../dispatch/control.ts";
import type { Tried } from "../dispatch/validate.ts";
import type { Clone, Commit } from "../git/clone.ts";
import { listCommits, withMessageOfParent } from "../git/history.ts";
import { failedIn } from "../run/result.ts";
import { MINUTE_MS } from "../system/time.ts";

export const TEMPLATE_REMEDY = `"commit.template" or "commit.mergeTemplate" in the base's config sets the message`;

const SETTINGS: readonly string[] = [
  "commitlint.config.*",
  ".commitlintrc*",
  "package.json",
  ".pre-commit-config.yaml",
  ".gitlint",
];
const PRESETS = "commitlint/config-(conventional|angular)|conventional-pre-commit|contrib-title-conventional-commits";

/** Whether the commit sets up a linter that wants `type: subject`. */
export async function lintsForTypes({ git }: Clone, { sha }: Commit): Promise<boolean> {
  return (await git.about([sha], ["grep", "--quiet", "-E", PRESETS, sha, "--", ...SETTINGS])).exitCode === 0;
}

/** Quick checks are simply tried. A slow one is run again only if its log speaks of the message. */
async function mayBeAboutMessage(clone: Clone, { sha }: Commit, failure: Tried): Promise<boolean> {
  if (failure.result.checks.every(({ outcome, durationMs }) => outcome !== "failed" || durationMs < MINUTE_MS))
    return true;
  const [[logged], log] = await Promise.all([listCommits(clone, ["--max-count=1", sha]), failureLogs(failure)]);
  return /commit.?(lint|message|msg)/i.test(log) || log.includes(logged?.message.split("\n", 1)[0] ?? sha);
}

/** Whether the checks that failed pass on the very same files, once those have the message of the commit before. */
export async function isMessageAtFault(
  clone: Clone,
  commit: Commit,
  failure: Tried,
  rerun: (commit: Commit, names: string[]) => Promise<Tried>,
): Promise<boolean> {
  const names = failedIn(failure.result);
  if (names.length === 0 || !(await mayBeAboutMessage(clone, commit, failure))) return false;
  if ((await rerun(await withMessageOfParent(clone, commit), names)).result.state !== "success") return false;
  // A flake passes the second time too. Failing again also cancels the other message's pass, which could be reused.
  return (await rerun(commit, names)).result.state === "failure";
}
