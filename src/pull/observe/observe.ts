import type { BaseConfig } from "../../check/base-config.ts";
import type { PullCommits } from "../../repo/hosted.ts";
import { REVIEW_CONTEXT } from "../../config/names.ts";
import { recoverDeadRuns } from "../../run/recover.ts";
import type { WorkspaceOptions } from "../../check/workspace.ts";
import type { Snapshot } from "../../forge/progress.ts";
import { isAncestor } from "../../git/history.ts";
import { spentSince, spentToday } from "../../store/spend.ts";
import { statusesOf } from "../../store/statuses.ts";
import type { Facts } from "../decide/facts.ts";
import { approvalIn, eventsOf, type History, lastTestCommand, outstanding } from "../events.ts";
import type { Gate, Observation } from "../observation.ts";
import { policyFor } from "../policy.ts";
import type { Session } from "../session.ts";
import { findView } from "../view.ts";
import { readCommits } from "./commits.ts";
import { readMergedBase } from "./merged-base.ts";
import { readRemarks, readVerdicts } from "./remarks.ts";
import { localReview, localValidation } from "./results.ts";
import { readWorkflows } from "./workflows.ts";

/** The facts for a decision, and what acting on it needs besides. */
export interface Scene extends Facts {
  commits: PullCommits;
  baseConfig: BaseConfig | undefined;
  /** The gate's checks, unless they are the commit's own. */
  checks: WorkspaceOptions["config"];
}

export function gateFor(
  hasConfig: boolean,
  baseConfig: BaseConfig | undefined,
  { base }: Pick<PullCommits, "base">,
  testCmd: string | undefined,
): { gate: Gate; checks: Scene["checks"] } {
  if (hasConfig) return { gate: "own", checks: undefined };
  if (baseConfig) return { gate: "base", checks: { from: base } };
  if (testCmd) return { gate: "command", checks: { checks: [{ name: "Tests", run: ["sh", "-c", testCmd] }] } };
  return { gate: "none", checks: undefined };
}

/** Looks at a pull request that is still open. It fetches into the mirror, and changes nothing else. */
export async function observe(
  session: Session,
  { discussion, ...snapshot }: Snapshot,
  history: History,
  dryRun: boolean,
): Promise<Scene> {
  const { hosted, progress, account, number } = session;
  const { project } = hosted;
  const { pull } = snapshot;
  const head = pull.head.sha;
  const [{ commits, shape, baseConfig }, viewer, mergedBase] = await Promise.all([
    readCommits(session, snapshot, dryRun),
    hosted.pulls.viewer(),
    readMergedBase(progress, snapshot),
  ]);
  const { choices } = session.options;
  const asked = policyFor(account.repo, baseConfig?.policy, project.settings, choices, approvalIn(history)?.gate);
  // A commit that has failed a test is not untested to the next command.
  const policy = { ...asked, testCmd: asked.testCmd ?? lastTestCommand(history, head) };
  const own = viewer.toLowerCase() === pull.author.toLowerCase();
  const { gate, checks } = gateFor(shape.hasConfig, baseConfig, commits, policy.testCmd);
  const audience = {
    viewer,
    canWrite: (login: string) => progress.canWrite(login),
    marksBots: hosted.forge.address.kind === "github",
  };
  const candidate = outstanding(history);
  const view = findView(account.repo, number);
  const now = Date.now();
  const isAsSeen = view?.sha === head && (pull.draft || !view.draft);
  const wasDraft =
    snapshot.checks.some(({ fromDraft }) => fromDraft) ||
    eventsOf(history, "readying").some((event) => event.head === head);
  const resultsOf = (sha: string, config?: unknown): Pick<Observation, "validation" | "review" | "statusOwed"> => ({
    validation: gate === "none" ? null : localValidation(project, sha, config),
    review: localReview(project, sha, number, pull.base.branch),
    statusOwed: statusesOf(project.scope, sha).some(
      ({ state, posted_to }) => state !== "pending" && posted_to !== account.repo,
    ),
  });
  if (!dryRun) await recoverDeadRuns();

  const seen: Observation = {
    ...snapshot,
    now,
    headSince: isAsSeen ? Math.min(view.headSince, now) : now,
    own,
    canRerun: progress.can.rerun,
    behind: shape.behind,
    conflicts: shape.conflicts,
    hasWorkflows: shape.hasWorkflows,
    workflows: wasDraft ? await readWorkflows(project.clone, [commits.head, commits.base]) : [],
    mergedBase,
    gate,
    ...resultsOf(head, checks),
    reviewUnfinished: statusesOf(project.scope, head).some(
      ({ context, state }) => context === REVIEW_CONTEXT && state === "error",
    ),
    queueCommit: snapshot.queue?.sha ? { sha: snapshot.queue.sha, ...resultsOf(snapshot.queue.sha) } : null,
    baseContext: baseConfig?.context,
    verdicts: await readVerdicts(discussion, audience, pull.author),
    openThreads: discussion.threads.filter(({ resolved }) => !resolved).length,
    remarks: await readRemarks(discussion, audience, policy),
    outstandingLanded: candidate !== undefined && (await isAncestor(project.clone, candidate.to, head)),
    spentUsd: {
      pull: spentSince(eventsOf(history, "retry").at(-1)?.at ?? 0, account).costUsd,
      today: spentToday().costUsd,
    },
  };
  return { seen, history, policy, commits, baseConfig, checks };
}
