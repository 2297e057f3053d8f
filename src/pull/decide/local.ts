import { limitReached } from "../../change/inbox-entry.ts";
import { shortSha, someOf } from "../../system/text.ts";
import type { Opinion } from "../decision.ts";
import type { History } from "../events.ts";
import { eventsOf, originOf, sinceRetry, wasDiscarded } from "../events.ts";
import type { Facts, Seen } from "../facts.ts";
import { isReview, notice, STUCK_MS, wantsReview } from "./checks.ts";
import { forLackOfMoney } from "./limits.ts";

const MOST_STARTS = 3;

/** The key of the problem that a review has not passed. */
export const FINDINGS = "review";

type Results = Pick<Seen, "validation" | "review"> & { sha: string };

function startsOf(history: History, what: "validate" | "review", sha: string): number {
  const uncounted = new Set(eventsOf(history, "ended").flatMap((end) => (end.uncounted ? [end.attempt] : [])));
  const starts = eventsOf(sinceRetry(history), "started").filter(
    (event) => event.what === what && event.head === sha && !uncounted.has(event.id),
  );
  return starts.length;
}

/** The need that arises when it has been started this often on a commit without reaching a verdict. */
function exhausted({ history }: Facts, what: "validate" | "review", sha: string, title: string): Opinion | undefined {
  return startsOf(history, what, sha) < MOST_STARTS ? undefined : { needs: [limitReached(`${what}:${sha}`, title)] };
}

export function ofHead({ seen }: Facts): Results {
  return { sha: seen.pull.head.sha, validation: seen.validation, review: seen.review };
}

export function onValidation(facts: Facts, { sha, validation }: Results): Opinion {
  if (facts.seen.gate === "none" || validation?.state === "success" || validation?.state === "failure") return {};
  if (validation?.state === "running")
    return { waits: ["the checks that are running on this machine"], wakeAt: facts.seen.now };
  if (validation?.hasNewGrants) return { action: { type: "validate", sha } };
  // Another run would end in the same way.
  if (validation?.control?.cause === "sandbox" && startsOf(facts.history, "validate", sha) > 0) {
    const title = `${someOf(validation.failed) || "The config"} failed because of drover's sandbox`;
    return { needs: [limitReached(`sandbox:${sha}`, title, validation.description)] };
  }
  const title = `The checks could not run here: ${validation?.description ?? "they never finished"}`;
  return exhausted(facts, "validate", sha, title) ?? { action: { type: "validate", sha } };
}

export function onReview(facts: Facts, { sha, review, validation }: Results): Opinion {
  if (wantsReview(facts) && review?.verdict === "incomplete")
    return {
      needs: [notice(`unread:${sha}`, 'Its review could not read all of it. "drover review" says how to go on')],
    };
  // A commit that fails its checks is about to be replaced, so reviewing it would be money lost.
  if (!wantsReview(facts) || (review && review.verdict !== "error") || (validation && validation.state !== "success"))
    return {};
  const title = 'The review gets no valid answer; "drover review" shows why';
  return forLackOfMoney(facts, sha) ?? exhausted(facts, "review", sha, title) ?? { action: { type: "review", sha } };
}

/** A review of the head, stored here or shown on the forge, has ended without an approval. */
export function isReviewRed({ seen, history }: Facts): boolean {
  if (seen.reviewUnfinished && wasDiscarded(history, `unreviewed:${seen.pull.head.sha}`)) return false;
  const isShownRed = seen.checks.some((check) => isReview(check) && check.state === "failed");
  return isShownRed || (seen.review !== null && seen.review.verdict !== "approve");
}

/** A review that nothing demands still counts once it has been run. drover's own commits do not wash it away. */
export function onOptionalReview(facts: Facts): Opinion {
  if (wantsReview(facts)) return {};
  const { seen, history } = facts;
  const head = seen.pull.head.sha;
  const status = seen.checks.find(isReview);
  const tell = (title: string): Opinion => ({ needs: [notice(`review:${head}`, title)] });
  if (status?.state === "pending") {
    return seen.now - seen.headSince < STUCK_MS
      ? { waits: [status.name], wakeAt: seen.headSince + STUCK_MS }
      : tell('Its review has not finished. "drover review" runs it again');
  }
  if (isReviewRed(facts) && seen.reviewUnfinished)
    return {
      needs: [
        notice(
          `unreviewed:${head}`,
          'Its review did not finish. Run "drover review", or discard this to go on without one',
        ),
      ],
    };
  if (isReviewRed(facts))
    return tell('Its review has not passed. "drover review" shows why, and "drover babysit --local" repairs that');
  const origin = originOf(history, head);
  const red = eventsOf(history, "attempted").findLast(
    (event) => event.origin === origin && event.problems.includes(FINDINGS),
  );
  return red && red.head !== head && !status && !seen.review
    ? tell(`The review of ${shortSha(red.head)} did not pass, and drover's commit has had none. Run "drover review"`)
    : {};
}
