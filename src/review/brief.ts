import type { Agent } from "../agent/agent.ts";
import { instructions } from "../agent/prompt.ts";
import { readReviewPolicy } from "../check/base-config.ts";
import type { ReviewPolicy } from "../config/api.ts";
import { mergeBase } from "../git/diff.ts";
import { Tree } from "../git/tree.ts";
import { digest } from "../system/hash.ts";
import { isReleaseBump } from "./bump.ts";
import { type ReviewedChange, readChange } from "./change.ts";
import { JUDGES, type Verdict } from "./findings.ts";
import { readGuidelines } from "./guidelines.ts";
import { Sources } from "./sources.ts";
import type { Target } from "./target.ts";
import { needsUser, withAcceptance } from "./unread.ts";

/** All that is known of a review before any model is asked. */
export interface Brief {
  target: Target;
  mergeBase: string;
  change: ReviewedChange;
  sources: Sources;
  policy: ReviewPolicy | undefined;
  guidelines: string;
  /** Changes with the rubrics, the guidelines or the model, and so ends the reuse of earlier answers. */
  policyKey: string;
  /** Why no judge is needed, if none is. */
  exemption?: "no changes" | "release bump";
}

function isBump({ repo }: Target, { files }: ReviewedChange): Promise<boolean> {
  const described = files.map(({ path, status, mode, oldMode }) => ({
    path,
    status,
    modeChanged: status === "modified" && mode !== oldMode,
    regular: (status === "deleted" ? oldMode : mode) === "100644",
  }));
  return isReleaseBump(described, (side, path) => {
    const file = files.find((candidate) => candidate.path === path);
    return repo.clone.git.run(["cat-file", "blob", `${side === "before" ? file?.oldOid : file?.oid}`]);
  });
}

/** The verdict, and why, where it is known without asking a judge. */
export function foregone({ exemption, change }: Brief): { verdict: Verdict; reason: string } | undefined {
  if (exemption) return { verdict: "approve", reason: exemption };
  return change.unread.some(needsUser) ? { verdict: "incomplete", reason: "some text cannot be read" } : undefined;
}

export async function prepareBrief(target: Target, agent: Agent, dryRun: boolean = false): Promise<Brief> {
  const { repo, head, base } = target;
  const { clone } = repo;
  const from = target.since ?? (await mergeBase(clone, base.sha, head.sha));
  const [change, policy] = await Promise.all([readChange(clone, from, head.sha), readReviewPolicy(repo, base, dryRun)]);
  const paths = change.files.flatMap(({ path, oldPath }) => (path === oldPath ? [path] : [path, oldPath]));
  const guidelines = await readGuidelines(new Tree(clone.git, base.tree), paths, policy);
  const rubrics = [...JUDGES, "judging", "verify"].map(instructions);
  const brief = {
    target,
    mergeBase: from,
    change: { ...change, unread: change.unread.map((file) => withAcceptance(repo, file)) },
    sources: new Sources(new Tree(clone.git, head.tree), change.files),
    policy,
    guidelines,
    policyKey: digest(rubrics, guidelines, agent.identity.fingerprint),
  };
  if (change.files.length === 0) return { ...brief, exemption: "no changes" };
  return (await isBump(target, change)) ? { ...brief, exemption: "release bump" } : brief;
}
