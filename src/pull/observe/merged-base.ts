import type { Forge } from "../../forge/forge.ts";
import type { Snapshot } from "../../forge/progress.ts";
import type { Observation } from "../observation.ts";

/** Such a branch is merged into another at each release, and lives on. Protection is no sign: a rule may cover every branch. */
const LASTING =
  /^(main|master|trunk|dev(el(op(ment)?)?)?|next|beta|canary|qa|uat|integration|staging|stable|prod(uction)?|(release|support)s?([/-].*)?|v?\d+(\.(\d+|x))+)$/i;

/** The pull request that has merged all of the base, if the base is only that pull request's branch. */
export async function readMergedBase(
  forge: Forge,
  { pull, baseSha, offDefault }: Omit<Snapshot, "discussion">,
): Promise<Observation["mergedBase"]> {
  if (!offDefault || LASTING.test(pull.base.branch)) return undefined;
  const pulls = await forge.pullsFrom(pull.base.branch, baseSha);
  const merged = pulls.find(({ state }) => state === "merged");
  if (!merged || pulls.some(({ state }) => state === "open")) return undefined;
  return { number: merged.number, into: merged.base.branch };
}
