import { isClear } from "../../pull/decision.ts";
import { shellWord } from "../../system/text.ts";
import type { Standing } from "./standing.ts";

export interface Next {
  command: string;
  why: string;
}

function next(command: string, why: string): Next {
  return { command, why };
}

function towardsPass({ config, check }: Standing): Next | undefined {
  if (!config) return next("drover init", "write a config for this repository");
  if (!config.committed) {
    return next(`git add :/${config.file} && git commit -m "Add drover"`, "drover reads the config from the commit");
  }
  if (check?.state === "failure") return next("drover log", "see what failed");
  if (check?.state === "unfinished") return next("drover log --follow", "see how far it has come");
  return check?.state === "success" ? undefined : next("drover check", "validate this commit");
}

function towardsForge({ repo, branch, defaultBranch, sync, check, pull }: Standing): Next | undefined {
  if (!repo) return next("drover doctor", "there is no forge to post to");
  if (!branch) return next("git switch -c NAME", "a pull request needs a branch");
  if (sync === "diverged") return next("git status", "this branch and the forge's have diverged");
  if (branch === defaultBranch) {
    if (sync === "unpushed") return next(`git push -u origin ${shellWord(branch)}`, "the forge lacks this branch");
    if (sync === "ahead") return next("git switch -c NAME", "a pull request needs a branch");
  } else if (!pull || pull.state === "closed") return next("drover open", "push, and open or find its pull request");
  else if (sync !== "pushed") return next("drover open", "push this commit to the pull request");
  return check?.posted || check?.readOnly ? undefined : next("drover post HEAD", "the forge lacks the result");
}

function towardsMerge({ sha, review, pull }: Standing): Next {
  if (!pull) return next("git switch -c NAME", "start a change");
  const merge = pull.stack ? "drover merge --stack" : "drover merge";
  if (pull.merging) return next(merge, "see the approved commit merged");
  if (review?.verdict === "blocked" || review?.verdict === "changes_requested") {
    return next("drover babysit --local", "repair what the review found");
  }
  if (pull.resume) return next(pull.resume, "go on with it");
  if (isClear(pull.state) && pull.sha === sha && !pull.justOpened) return next(merge, pull.reason);
  if (review?.verdict !== "approve") return next("drover review", "review this commit");
  return next("drover babysit", "repair it until it is green");
}

/** The one command that moves the branch on. */
export function nextFor(standing: Standing): Next {
  const { items, pull, sync, defaultBranch } = standing;
  if (items.length > 0) return next("drover inbox", "the pull request needs you");
  if (pull?.state === "merged" && sync !== "ahead")
    return next(`git switch ${shellWord(defaultBranch)}`, "it is merged");
  if (sync === "behind") return next("git pull --ff-only", "the forge has newer commits");
  const open = pull?.state === "merged" ? { ...standing, pull: null } : standing;
  return towardsPass(open) ?? towardsForge(open) ?? towardsMerge(open);
}

export function nextOutside(waiting: number, pulls: number): Next {
  if (waiting > 0) return next("drover inbox", "something needs you");
  return pulls > 0 ? next("drover status", "see your pull requests") : next("drover doctor", "check this machine");
}
