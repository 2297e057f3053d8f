import type { Agent } from "../../agent/agent.ts";
import { openAgent } from "../../agent/open.ts";
import { openProject, type Project } from "../../repo/repo.ts";
import { wasRefused } from "../../repo/publish.ts";
import { lockPull } from "../../repo/lock.ts";
import type { Approval } from "../../review/approve.ts";
import { type Brief, prepareBrief } from "../../review/brief.ts";
import { acceptUnread, dismiss } from "../../review/dismissals.ts";
import { JUDGES, type JudgeName } from "../../review/findings.ts";
import type { ReviewReport } from "../../review/report-schema.ts";
import { review } from "../../review/review.ts";
import { localTarget, pullTarget, type Target } from "../../review/target.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { type Interrupt, watchSignals } from "../../system/interrupt.ts";
import { printJson } from "../command.ts";
import { CheckProgress } from "../render/check-progress.ts";
import { describeDelivery } from "../render/check-summary.ts";
import { Output } from "../render/output.ts";
import { printPlan, printReport, ReviewProgress } from "../render/review.ts";
import { toSarif } from "../render/sarif.ts";

export interface ReviewFlags extends Partial<Record<`${JudgeName}Only`, boolean>> {
  pr?: number;
  base?: string;
  provider?: string;
  dynamicSkip?: boolean;
  force?: boolean;
  autoApprove?: boolean;
  dryRun?: boolean;
  json?: boolean;
  sarif?: string | true;
}

export interface ReasonFlags {
  reason: string;
  dryRun?: boolean;
  json?: boolean;
}

const EXIT_CODES = {
  approve: ExitCode.ok,
  changes_requested: ExitCode.failed,
  blocked: ExitCode.failed,
  incomplete: ExitCode.needsYou,
  error: ExitCode.couldNotRun,
};

async function findTarget(project: Project, { base, pr }: ReviewFlags): Promise<Target> {
  if (base !== undefined) return localTarget(project, base);
  const hint = 'To review HEAD with no forge, use "drover review --base main".';
  if (!project.remotes.base?.address) throw new DroverError(`This repository is not on a known forge. ${hint}`);
  const hosted = await (await import("../../repo/hosted.ts")).Hosted.of(project);
  const pull = pr === undefined ? await hosted.pullOfCurrentBranch() : await hosted.pulls.get(pr);
  if (!pull) throw new DroverError(`The current branch has no open pull request. Name one with --pr. ${hint}`);
  return pullTarget(hosted, pull);
}

async function publish(
  brief: Brief,
  agent: Agent,
  report: ReviewReport,
  flags: ReviewFlags,
  output: Output,
  interrupt: Interrupt,
): Promise<Approval | undefined> {
  const { on } = brief.target;
  if (!on || report.partial || interrupt.stop.aborted) return undefined;
  const { postReview } = await import("../../review/post/post.ts");
  await postReview(on.hosted, on.pull.number, report, brief.change.files, agent.secrets);
  output.line(output.paint("dim", `Posted to ${on.pull.url}`));
  if (!flags.autoApprove) return undefined;

  const { autoApprove } = await import("../../review/approve.ts");
  using progress = new CheckProgress(output);
  const approval = await autoApprove(brief, on.hosted, on.pull, report, { interrupt, emit: progress.emit });
  const said = {
    approved: "Approved",
    "own-pull-request": "A forge lets nobody approve their own pull request; the status stands",
    withheld: "Not approved",
  };
  output.line(
    output.paint(approval.state === "withheld" ? "yellow" : "green", `${said[approval.state]}: ${approval.reason}.`),
  );
  return approval;
}

export async function reviewCommand(flags: ReviewFlags): Promise<ExitCode> {
  if (flags.json && flags.sarif === true)
    throw new DroverError("--json and --sarif both want stdout. Give --sarif a file.");
  const output = Output.for({ json: flags.json || flags.sarif === true });
  const project = await openProject();
  const agent = await openAgent({
    settings: project.settings,
    provider: flags.provider,
    repoDir: project.clone.worktree,
  });
  const target = await findTarget(project, flags);
  const brief = await prepareBrief(target, agent, flags.dryRun);
  const chosen = JUDGES.filter((name) => flags[`${name}Only`]);
  const judges = chosen.length > 0 ? chosen : JUDGES;
  const plan = printPlan(output, brief, agent.identity, { ...flags, judges });
  if (flags.dryRun) {
    if (flags.json) printJson(plan);
    return ExitCode.ok;
  }

  using _lock = target.on && lockPull(target.project.scope.repo, target.on.pull.number, "review");
  const interrupt = watchSignals();
  const progress = new ReviewProgress(output);
  const options = {
    judges,
    force: Boolean(flags.force),
    dynamicSkip: Boolean(flags.dynamicSkip),
    signal: interrupt.stop,
    emit: progress.emit,
  };
  const { report, delivery, logDir } = await review(brief, agent, options).finally(() => progress[Symbol.dispose]());
  printReport(output, report, logDir);
  const unposted = !delivery.posted && delivery.failure !== "not-sent";
  if (unposted) output.line(output.paint("yellow", describeDelivery(delivery, report.sha)));

  let approval: Approval | undefined;
  try {
    approval = await publish(brief, agent, report, flags, output, interrupt);
  } finally {
    if (flags.json)
      printJson({
        ...report,
        posted: delivery.posted,
        approval: approval && { state: approval.state, reason: approval.reason },
      });
    if (flags.sarif === true) printJson(toSarif(report));
    else if (flags.sarif) await Bun.write(flags.sarif, JSON.stringify(toSarif(report), null, 2));
  }
  if (interrupt.stop.aborted) return ExitCode.interrupted;
  return wasRefused(delivery) || report.withdrawal?.state === "failed"
    ? ExitCode.couldNotRun
    : EXIT_CODES[report.verdict] || (approval?.exitCode ?? ExitCode.ok);
}

function checkReasonFlags(command: string, flags: ReasonFlags): void {
  if (!flags.reason.trim()) throw new DroverError("--reason needs some text.");
  if (flags.dryRun) throw new DroverError(`${command} changes only drover's own store, and has no --dry-run.`);
}

export async function acceptCommand(commit: string, flags: ReasonFlags): Promise<ExitCode> {
  checkReasonFlags("accept", flags);
  const { sha, paths } = acceptUnread((await openProject()).scope, commit, flags.reason);
  const output = Output.for(flags);
  output.line(output.paint(undefined, `Accepted unread: ${paths.join(", ")}. Run "drover review" to judge the rest.`));
  if (flags.json) printJson({ sha, paths, reason: flags.reason });
  return ExitCode.ok;
}

export async function dismissCommand(id: string, flags: ReasonFlags): Promise<ExitCode> {
  checkReasonFlags("dismiss", flags);
  const { title, path, line } = dismiss((await openProject()).scope, id, flags.reason);
  const output = Output.for(flags);
  output.line(
    output.paint(undefined, `Dismissed "${title}" at ${path}:${line}. Run "drover review" to update the verdict.`),
  );
  if (flags.json) printJson({ id, path, line, title, reason: flags.reason });
  return ExitCode.ok;
}
