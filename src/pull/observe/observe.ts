import { gateFor } from "../../change/gate.ts";
import type { CheckRunOptions } from "../../check/check-run.ts";
import type { BaseConfig } from "../../check/config/base.ts";
import { REVIEW_CONTEXT } from "../../config/names.ts";
import type { Snapshot } from "../../forge/progress.ts";
import type { Commit } from "../../git/clone.ts";
import { isAncestor } from "../../git/history.ts";
import type { PullCommits } from "../../repo/hosted.ts";
import { isReportOwed } from "../../repo/report/owed.ts";
import { balancesOf } from "../../run/budget.ts";
import { recoverDeadRuns } from "../../run/recover.ts";
import { statusesOf } from "../../store/statuses.ts";
import { approvalIn, eventsOf, type History, lastReview, lastTestCommand, outstanding } from "../events.ts";
import type { Facts, Seen } from "../facts.ts";
import { policyFor } from "../policy.ts";
import type { Session } from "../session.ts";
import { findSummary } from "../stored.ts";
import { readCommits } from "./commits.ts";
import { readRemarks, readVerdicts } from "./remarks.ts";
import { localReview, localValidation } from "./results.ts";
import { carriesStrays } from "./stack.ts";
import { readWorkflows } from "./workflows.ts";

/** The facts for a decision, and what acting on it needs besides. */
export interface FactsInHand extends Facts {
  commits: PullCommits;
  /** Where the policy comes from: the base, or the tip of a stack's root. */
  root: Commit;
  baseConfig: BaseConfig | undefined;
  /** The gate's checks, unless they are the commit's own. */
  checks: CheckRunOptions["config"];
}

/** Looks at a pull request that is still open. It fetches into the mirror, and changes nothing else. */
export async function observe(
  session: Session,
  { discussion, ...snapshot }: Snapshot,
  history: History,
  dryRun: boolean,
): Promise<FactsInHand> {
  const { hosted, forge, subject, number } = session;
  const { pull } = snapshot;
  const head = pull.head.sha;
  const [{ commits, stack, root, shape, baseConfig }, viewer] = await Promise.all([
    readCommits(session, snapshot, dryRun),
    hosted.forge.viewer(),
  ]);
  const { choices } = session.options;
  const approval = approvalIn(history);
  const asked = policyFor(subject.repo, baseConfig?.policy, hosted.settings, choices, approval?.gate);
  // A commit that has failed a test is not untested to the next command.
  const policy = { ...asked, testCmd: asked.testCmd ?? lastTestCommand(history, head) };
  const own = viewer.toLowerCase() === pull.author.toLowerCase();
  const { kind: gate, checks } = gateFor(shape.hasConfig, baseConfig, root, policy.testCmd);
  const audience = {
    viewer,
    canWrite: async (login: string) => discussion.writers?.includes(login) || forge.canWrite(login),
    marksBots: hosted.forge.can.markBots,
  };
  const candidate = outstanding(history);
  const summary = findSummary(session.store, subject.repo, number);
  const now = Date.now();
  const isAsSeen = summary?.sha === head && (pull.draft || !summary.draft);
  const wasDraft =
    snapshot.checks.some(({ fromDraft }) => fromDraft) ||
    eventsOf(history, "readying").some((event) => event.head === head);
  const resultsOf = (sha: string, config?: unknown): Pick<Seen, "validation" | "review" | "statusOwed"> => ({
    validation: gate === "none" ? null : localValidation(hosted, sha, config),
    review: localReview(hosted, sha, number, pull.base.branch),
    statusOwed:
      !snapshot.readOnly &&
      statusesOf(hosted, sha).some(({ state, posted_to }) => state !== "pending" && posted_to !== subject.repo),
  });
  if (!dryRun) await recoverDeadRuns(session.store);
  const results = resultsOf(head, checks);

  const seen: Seen = {
    ...snapshot,
    now,
    headSince: isAsSeen ? Math.min(summary.headSince, now) : now,
    own,
    canRerun: forge.can.rerun && !snapshot.readOnly,
    behind: shape.behind,
    conflicts: shape.conflicts,
    hasWorkflows: shape.hasWorkflows,
    workflows: wasDraft ? await readWorkflows(hosted.clone, [commits.head, commits.base]) : [],
    stack,
    hasStrays: approval && (await carriesStrays(hosted.clone, commits, stack, approval.sha)),
    gate,
    ...results,
    statusOwed: results.statusOwed || (!snapshot.readOnly && isReportOwed(hosted, pull, discussion, viewer)),
    reviewUnfinished: statusesOf(hosted, head).some(
      ({ context, state }) => context === REVIEW_CONTEXT && state === "error",
    ),
    queueCommit: snapshot.queue?.sha ? { sha: snapshot.queue.sha, ...resultsOf(snapshot.queue.sha) } : null,
    baseContext: baseConfig?.context,
    verdicts: await readVerdicts(discussion, audience, pull.author),
    openThreads: discussion.threads.filter(({ resolved }) => !resolved).length,
    remarks: await readRemarks(discussion, audience, policy),
    outstandingLanded: candidate !== undefined && (await isAncestor(hosted.clone, candidate.to, head)),
    money: balancesOf(session.store, session.spender(lastReview(history)?.at)),
  };
  return { subject, seen, history, policy, commits, root, baseConfig, checks };
}
