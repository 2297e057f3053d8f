// GitHub's merge route lets whoever may bypass a rule do so without asking. drover cannot judge every rule itself:
// a check pinned to an app, signed commits, a deployment. So for such a user, GitHub's own verdict decides.

import * as v from "valibot";
import { unless } from "../http/failures.ts";
import type { Gateway } from "../http/gateway.ts";
import type { MergeOutcome } from "../progress.ts";
import { readPullNode } from "./connection.ts";
import { readRulesets } from "./rules.ts";

const verdictNode = v.object({
  state: v.string(),
  headRefOid: v.string(),
  baseRefName: v.string(),
  mergeStateStatus: v.string(),
  /** Speaks for classic protection. */
  viewerCanMergeAsAdmin: v.boolean(),
});
type VerdictNode = v.InferOutput<typeof verdictNode>;

const QUERY = `query ($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) { state headRefOid baseRefName mergeStateStatus viewerCanMergeAsAdmin }
  }
}`;

/** The verdict trails a status that has just been posted. */
const PAUSES_MS: readonly number[] = [1000, 2000];

/** Undefined when nothing is in the way, or when the merge route has a better answer. */
async function readObstacle(gateway: Gateway, number: number, sha: string): Promise<VerdictNode | undefined> {
  const pull = await readPullNode(gateway, verdictNode, QUERY, number);
  if (pull.state !== "OPEN") return undefined;
  return pull.headRefOid !== sha || /^(BLOCKED|BEHIND|UNKNOWN)$/.test(pull.mergeStateStatus) ? pull : undefined;
}

/** A ruleset that does not say counts as one that can be bypassed. */
async function mayBypass(gateway: Gateway, { viewerCanMergeAsAdmin, baseRefName }: VerdictNode): Promise<boolean> {
  if (viewerCanMergeAsAdmin) return true;
  const ids = new Set((await readRulesets(gateway, baseRefName)).map(({ ruleset_id }) => ruleset_id));
  const route = "GET /repos/{owner}/{repo}/rulesets/{id}";
  const answers = await Promise.all(
    [...ids].map((id) =>
      unless([403, 404], gateway.read(v.object({ current_user_can_bypass: v.nullish(v.string()) }), route, { id })),
    ),
  );
  return answers.some((answer) => answer?.current_user_can_bypass !== "never");
}

/** The outcome to give in place of a merge that could only succeed by a bypass. */
export async function insteadOfBypass(
  gateway: Gateway,
  number: number,
  sha: string,
): Promise<MergeOutcome | undefined> {
  let pull = await readObstacle(gateway, number, sha);
  if (pull?.headRefOid === sha && !(await mayBypass(gateway, pull))) return undefined;
  for (const pause of PAUSES_MS) {
    if (pull?.headRefOid !== sha) break;
    await Bun.sleep(pause);
    pull = await readObstacle(gateway, number, sha);
  }
  if (!pull) return undefined;
  if (pull.headRefOid !== sha) return { outcome: "head-moved" };
  if (pull.mergeStateStatus !== "BLOCKED") return { outcome: "try-again" };
  const reason = `A rule of ${pull.baseRefName} is not met, and drover does not use your right to bypass it`;
  return { outcome: "blocked", reason };
}
