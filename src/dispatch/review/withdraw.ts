import type { Forge } from "../../forge/forge.ts";
import { ForgeError } from "../../forge/forge.ts";
import { isMarked, marker } from "../../forge/markdown.ts";
import type { PullRequest, Review, Withdrawn } from "../../forge/pulls.ts";
import { blocks, type Finding, VERDICT_NAMES, type Verdict } from "../../review/findings.ts";

export const APPROVAL = "approval";

/** What became of drover's earlier approval. */
export type ApprovalWithdrawal = { state: Withdrawn } | { state: "failed"; reason: string };

const DONE: Record<Withdrawn, string> = {
  dismissed: "drover's earlier approval is withdrawn.",
  deleted: "drover's earlier approval is withdrawn, by deleting it.",
  overruled:
    "drover may not dismiss its earlier approval here, so it requested changes. That stands until the same account approves.",
};

/** Those that still count. A later verdict by the same account, such as one given by hand, has replaced the others. */
function standingApprovals(reviews: Review[], viewer: string): Review[] {
  const verdicts = reviews.filter(
    ({ author, state }) =>
      author.login.toLowerCase() === viewer.toLowerCase() && (state === "approved" || state === "changes_requested"),
  );
  const isDrovers = (review: Review): boolean => review.state === "approved" && isMarked(review, viewer, APPROVAL);
  return verdicts.slice(verdicts.findLastIndex((review) => !isDrovers(review)) + 1);
}

/** Takes back drover's own approval of a pull request whose review has not passed. Nothing if there is none. */
export async function withdrawApproval(
  forge: Forge,
  pull: PullRequest,
  { verdict, findings, sha }: { verdict: Verdict; findings: Finding[]; sha: string },
): Promise<ApprovalWithdrawal | undefined> {
  if (verdict === "approve") return undefined;
  try {
    const viewer = await forge.viewer();
    if (viewer.toLowerCase() === pull.author.toLowerCase()) return undefined;
    const approvals = standingApprovals((await forge.discussion(pull.number)).reviews, viewer);
    const last = approvals.at(-1);
    // A judge's silence takes nothing from a review that this very commit has passed.
    if (!last || (verdict === "error" && !findings.some(blocks) && last.sha === pull.head.sha)) return undefined;
    const message = `${marker("withdrawal")}\ndrover withdraws its approval. Its review of ${sha}: ${VERDICT_NAMES[verdict]}.`;
    return { state: await forge.withdrawApprovals(pull.number, approvals, message) };
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    return { state: "failed", reason: error.message };
  }
}

export function describeWithdrawal(withdrawal: ApprovalWithdrawal): string {
  return withdrawal.state === "failed"
    ? `An earlier approval by drover may still stand, because it could not be withdrawn. ${withdrawal.reason}`
    : DONE[withdrawal.state];
}
