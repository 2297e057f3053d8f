import * as v from "valibot";
import type { Agent, AgentIdentity } from "../agent/agent.ts";
import { openAgent } from "../agent/open.ts";
import { REVIEW_CONTEXT } from "../config/names.ts";
import { leaseFrom } from "../dispatch/placing.ts";
import type { AutoApproval } from "../dispatch/review/approve.ts";
import { requireAgent, review } from "../dispatch/review/review.ts";
import { acceptUnread, dismiss } from "../dispatch/review/stored.ts";
import type { Target, TargetBrief } from "../dispatch/review/target.ts";
import { briefOn, localTarget, pullTarget } from "../dispatch/review/target.ts";
import { maskedReport } from "../dispatch/review/without-secrets.ts";
import type { FileDiff } from "../git/diff.ts";
import { noteSetback } from "../pull/stored.ts";
import { lockPull } from "../repo/lock.ts";
import { describeDelivery, warnOfReport, wasRefused } from "../repo/publish.ts";
import type { Repo } from "../repo/repo.ts";
import { openRepo } from "../repo/repo.ts";
import { foregone } from "../review/brief.ts";
import type { JudgeName } from "../review/findings.ts";
import { JUDGES } from "../review/findings.ts";
import { judgesToAsk } from "../review/judgements.ts";
import type { ReviewReport } from "../review/report-schema.ts";
import type { ReviewEvent } from "../review/review.ts";
import type { Unread } from "../review/unread.ts";
import { budgetsOf } from "../run/budget.ts";
import { Purse } from "../run/purse.ts";
import { storedName } from "../store/subject.ts";
import { DroverError } from "../system/errors.ts";
import { plural, shortSha } from "../system/text.ts";
import type { OpContext } from "./context.ts";
import { checked, displayOf, maybeFlag, maybeText, positive } from "./context.ts";

export { describeAgent } from "../agent/describe.ts";
export { describeWithdrawal } from "../dispatch/review/withdraw.ts";
// For rendering a report.
export { blocks, JUDGES } from "../review/findings.ts";
export { headline, judgesFailures, statusStateOf } from "../review/report.ts";
export { acceptHint, needsUser, whyUnread } from "../review/unread.ts";

export const reviewInput = v.object({
  pr: v.optional(positive),
  /** Reviews HEAD against this ref, and posts nothing. */
  base: maybeText,
  judges: v.optional(v.pipe(v.array(v.picklist(JUDGES)), v.nonEmpty()), [...JUDGES]),
  provider: maybeText,
  dynamicSkip: v.optional(v.boolean(), false),
  force: v.optional(v.boolean(), false),
  autoApprove: maybeFlag,
  dryRun: maybeFlag,
});
export type ReviewInput = v.InferInput<typeof reviewInput>;
type Asked = v.InferOutput<typeof reviewInput>;

/** What is about to be reviewed, and who pays. */
export interface ReviewPlan {
  sha: string;
  what: string;
  agent: Omit<AgentIdentity, "fingerprint">;
  /** Set for a dry run. */
  preview?: {
    judges: { name: JudgeName; action: string }[];
    files: Pick<FileDiff, "path" | "status">[];
    unread: Unread[];
    wouldPost: string[];
    url?: string;
  };
}

export type ReviewOpEvent =
  | { type: "review-planned"; plan: ReviewPlan }
  | { type: "judging"; event: ReviewEvent }
  /** The report is stored. Posting it comes next, and may fail. */
  | { type: "reviewed"; report: ReviewReport; logDir: string; posted: boolean };

export type ReviewResult =
  | { outcome: "planned"; plan: ReviewPlan }
  /** `wasRefused`: the forge did not take the status, or did not let an earlier approval be withdrawn. */
  | { outcome: "reviewed"; report: ReviewReport; approval?: AutoApproval; wasRefused: boolean };

async function findTarget(repo: Repo, { base, pr }: Asked): Promise<Target> {
  if (base !== undefined) return localTarget(repo, base);
  const hint = 'To review HEAD with no forge, use "drover review --base main".';
  if (!repo.remotes.base?.address) throw new DroverError(`This repository is not on a known forge. ${hint}`);
  const hosted = await (await import("../repo/hosted.ts")).HostedRepo.of(repo);
  const pull = pr === undefined ? await hosted.pullOfCurrentBranch() : await hosted.forge.pull(pr);
  if (!pull) throw new DroverError(`The current branch has no open pull request. Name one with --pr. ${hint}`);
  return pullTarget(hosted, pull);
}

function previewOf(brief: TargetBrief, asked: Asked): ReviewPlan["preview"] {
  const { target, change } = brief;
  const [known, toAsk] = [foregone(brief), judgesToAsk(brief, asked)];
  const whyNot = known ? `skipped: ${known.reason}` : "has seen this diff";
  const judges = asked.judges.map((name) => ({ name, action: toAsk.includes(name) ? "would be asked" : whyNot }));
  const approval = asked.autoApprove ? ["an approval, if earned"] : [];
  const posts = [`the status "${REVIEW_CONTEXT}"`, "inline comments", "the audit comment", ...approval];
  const wouldPost = target.on && judges.length === JUDGES.length ? posts : [];
  const files = change.files.map(({ path, status }) => ({ path, status }));
  return { judges, files, unread: change.unread, wouldPost, url: target.on?.pull.url };
}

function planOf(brief: TargetBrief, { fingerprint: _, ...agent }: AgentIdentity, asked: Asked): ReviewPlan {
  const { subject, head, baseName } = brief.target;
  const what = `${storedName(subject)} (${shortSha(head.sha)}) against ${baseName}: ${plural(brief.change.files.length, "file")}`;
  return { sha: head.sha, what, agent, preview: asked.dryRun ? previewOf(brief, asked) : undefined };
}

async function publish(
  context: OpContext,
  brief: TargetBrief,
  agent: Agent,
  report: ReviewReport,
  asked: Asked,
): Promise<AutoApproval | undefined> {
  const { on } = brief.target;
  const interrupt = context.interrupt();
  if (!on || report.partial || interrupt.stop.aborted) return undefined;
  const { postReview } = await import("../dispatch/review/post.ts");
  await postReview(on.hosted, on.pull.number, report, brief.change.files, agent.secrets);
  context.emit({ type: "notice", text: `Posted to ${on.pull.url}` });
  if (!asked.autoApprove) return undefined;
  const { autoApprove } = await import("../dispatch/review/approve.ts");
  const warn = (text: string): void => context.emit({ type: "warning", text });
  return autoApprove(brief, on.hosted, on.pull, report, { interrupt, display: displayOf(context), warn });
}

/** Reviews a pull request and posts the result, or reviews HEAD against a base. */
export async function reviewChange(context: OpContext<ReviewOpEvent>, input: ReviewInput): Promise<ReviewResult> {
  const asked = checked(reviewInput, input);
  const { store, cwd, emit } = context;
  const repo = await openRepo(store, cwd);
  const agent = await openAgent({
    store,
    settings: repo.settings,
    provider: asked.provider,
    repoDir: repo.clone.worktree,
  });
  const target = await findTarget(repo, asked);
  // Posting needs to know who the user is, so a token that has none fails before any judge is paid.
  if (!asked.dryRun && asked.judges.length === JUDGES.length) await target.on?.hosted.forge.viewer();
  const brief = await briefOn(target, agent, asked.dryRun);
  if (!asked.dryRun) requireAgent(brief, agent, asked);
  const plan = planOf(brief, agent.identity, asked);
  emit({ type: "review-planned", plan });
  if (asked.dryRun) return { outcome: "planned", plan };

  const [{ command }, number] = [context, target.on?.pull.number];
  const say = (text: string): void => emit({ type: "notice", text });
  using _lock = number ? lockPull(target.repo.id, number, command) : undefined;
  await using _lease = number ? await leaseFrom(target.repo, { subject: `#${number}`, command, say }) : undefined;
  const { judges, force, dynamicSkip } = asked;
  const spender = { subject: target.subject, budgets: budgetsOf(repo.settings), reviewSince: Date.now() };
  using purse = new Purse(store, spender, say);
  const { report, delivery, logDir } = await review(brief, agent, {
    ...{ judges, force, dynamicSkip, purse, signal: context.interrupt().stop },
    emit: (event) => emit({ type: "judging", event }),
  });
  if (!report.partial && report.verdict !== "approve")
    noteSetback(store, target.repo.id, report.sha, { review: report.verdict });
  const shown = await maskedReport(report, target.repo.clone, agent.secrets);
  emit({ type: "reviewed", report: shown, logDir, posted: delivery.posted });
  if (!delivery.posted && delivery.failure !== "not-sent")
    emit({ type: "warning", text: describeDelivery(delivery, report.sha) });
  warnOfReport(delivery, (text) => emit({ type: "warning", text }));
  const approval = await publish(context, brief, agent, report, asked);
  return {
    outcome: "reviewed",
    report: shown,
    approval,
    wasRefused: wasRefused(delivery) || report.withdrawal?.state === "failed",
  };
}

function reasonIn({ reason }: { reason: string }): string {
  if (!checked(v.string(), reason).trim()) throw new DroverError("--reason needs some text.");
  return reason;
}

/** Lets a commit's review go on without the text that it could not read. */
export async function acceptUnreadText(
  { store, cwd }: OpContext,
  input: { commit: string; reason: string },
): Promise<ReturnType<typeof acceptUnread>> {
  const reason = reasonIn(input);
  return acceptUnread(await openRepo(store, cwd), checked(v.string(), input.commit), reason);
}

export async function dismissFinding(
  { store, cwd }: OpContext,
  input: { id: string; reason: string },
): Promise<ReturnType<typeof dismiss>> {
  const reason = reasonIn(input);
  return dismiss(await openRepo(store, cwd), checked(v.string(), input.id), reason);
}
