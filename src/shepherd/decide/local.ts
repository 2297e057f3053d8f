import type { Opinion } from "../decision.ts";
import { eventsOf, sinceRetry } from "../events.ts";
import { moneyLeft } from "./caps.ts";
import { wantsReview } from "./checks.ts";
import type { Facts } from "./facts.ts";

const MOST_STARTS = 3;

/** The need that arises when it has been started this often on the head without reaching a verdict. */
function exhausted({ seen, history }: Facts, what: "validate" | "review", title: string): Opinion | undefined {
  const { sha } = seen.pull.head;
  const starts = eventsOf(sinceRetry(history), "started").filter((event) => event.what === what && event.head === sha);
  return starts.length < MOST_STARTS ? undefined : { needs: [{ key: `cap:${what}:${sha}`, kind: "cap", title }] };
}

export function onValidation(facts: Facts): Opinion {
  const { gate, validation } = facts.seen;
  if (gate === "none" || validation?.state === "success" || validation?.state === "failure") return {};
  if (validation?.state === "running") return { waits: ["the checks that are running on this machine"] };
  return (
    exhausted(
      facts,
      "validate",
      `The checks could not run here: ${validation?.description ?? "they never finished"}`,
    ) ?? { action: { type: "validate" } }
  );
}

export function onReview(facts: Facts): Opinion {
  const { review, validation } = facts.seen;
  // A commit that fails its checks is about to be replaced, so reviewing it would be money lost.
  if (!wantsReview(facts) || (review && review.verdict !== "error") || (validation && validation.state !== "success"))
    return {};
  const money = moneyLeft(facts);
  if (typeof money !== "number") return { needs: [money] };
  return (
    exhausted(facts, "review", 'The review gets no valid answer; "drover review" shows why') ?? {
      action: { type: "review", budgetUsd: money },
    }
  );
}
