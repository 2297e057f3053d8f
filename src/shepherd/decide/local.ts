import type { Opinion } from "../decision.ts";
import { eventsOf, sinceRetry } from "../events.ts";
import type { Observation } from "../observation.ts";
import { moneyLeft } from "./caps.ts";
import { wantsReview } from "./checks.ts";
import { type Facts, MINUTE_MS } from "./facts.ts";

const MOST_STARTS = 3;

type Results = Pick<Observation, "validation" | "review"> & { sha: string };

/** The need that arises when it has been started this often on a commit without reaching a verdict. */
function exhausted({ history }: Facts, what: "validate" | "review", sha: string, title: string): Opinion | undefined {
  const starts = eventsOf(sinceRetry(history), "started").filter((event) => event.what === what && event.head === sha);
  return starts.length < MOST_STARTS ? undefined : { needs: [{ key: `cap:${what}:${sha}`, kind: "cap", title }] };
}

export function ofHead({ seen }: Facts): Results {
  return { sha: seen.pull.head.sha, validation: seen.validation, review: seen.review };
}

export function onValidation(facts: Facts, { sha, validation }: Results): Opinion {
  if (facts.seen.gate === "none" || validation?.state === "success" || validation?.state === "failure") return {};
  if (validation?.state === "running")
    return { waits: ["the checks that are running on this machine"], wakeAt: facts.seen.now };
  const title = `The checks could not run here: ${validation?.description ?? "they never finished"}`;
  return exhausted(facts, "validate", sha, title) ?? { action: { type: "validate", sha } };
}

export function onReview(facts: Facts, { sha, review, validation }: Results): Opinion {
  // A commit that fails its checks is about to be replaced, so reviewing it would be money lost.
  if (!wantsReview(facts) || (review && review.verdict !== "error") || (validation && validation.state !== "success"))
    return {};
  const money = moneyLeft(facts);
  if (typeof money !== "number") return { needs: [money], wakeAt: facts.seen.now + 60 * MINUTE_MS };
  const title = 'The review gets no valid answer; "drover review" shows why';
  return exhausted(facts, "review", sha, title) ?? { action: { type: "review", sha, budgetUsd: money } };
}
