import type { Progress, Snapshot } from "../../forge/progress.ts";
import type { Observation } from "../observation.ts";

/** Such a branch is merged into another at each release, and lives on. */
const LASTING = /^(main|master|trunk|dev|devel|develop|development|next|beta|canary|staging|stable|prod|production)$/i;

/** The pull request that has merged all of the base, if the base is only that pull request's branch. */
export async function readMergedBase(
  progress: Progress,
  { pull, baseSha, offDefault, rules }: Omit<Snapshot, "discussion">,
): Promise<Observation["mergedBase"]> {
  const isProtected = rules.requiredChecks.length > 0 || rules.approvals > 0 || rules.mergeQueue;
  if (!offDefault || isProtected || LASTING.test(pull.base.branch)) return undefined;
  const pulls = await progress.pullsFrom(pull.base.branch, baseSha);
  const merged = pulls.find(({ state }) => state === "merged");
  if (!merged || pulls.some(({ state }) => state === "open")) return undefined;
  return { number: merged.number, into: merged.base.branch };
}
