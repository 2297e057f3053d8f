import type { AutoApproval } from "../../dispatch/review/approve.ts";
import type { OpEvent } from "../../ops/context.ts";
import type { ReviewOpEvent } from "../../ops/review.ts";
import { acceptUnreadText, dismissFinding, JUDGES, reviewChange } from "../../ops/review.ts";
import type { JudgeName } from "../../review/findings.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import type { CliContext } from "../context.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { showingChecks } from "../render/check-summary.ts";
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

const APPROVALS: Record<AutoApproval["state"], string> = {
  approved: "Approved",
  "own-pull-request": "A forge lets nobody approve their own pull request; the status stands",
  withheld: "Not approved",
};

type Reviewed = Extract<ReviewOpEvent, { type: "reviewed" }>;

async function printData(flags: ReviewFlags, { report, posted }: Reviewed, approval?: AutoApproval): Promise<void> {
  if (flags.json)
    printJson({ ...report, posted, approval: approval && { state: approval.state, reason: approval.reason } });
  if (flags.sarif === true) printJson(toSarif(report));
  else if (flags.sarif) await Bun.write(flags.sarif, JSON.stringify(toSarif(report), null, 2));
}

export async function reviewCommand(flags: ReviewFlags): Promise<ExitCode> {
  if (flags.json && flags.sarif === true)
    throw new DroverError("--json and --sarif both want stdout. Give --sarif a file.");
  const context = showingChecks(contextFor("review", { json: flags.json || flags.sarif === true }));
  const { output } = context;
  let progress: ReviewProgress | undefined;
  let reviewed: Reviewed | undefined;
  function emit(event: OpEvent | ReviewOpEvent): void {
    if (event.type === "review-planned") printPlan(output, event.plan);
    else if (event.type === "judging") {
      progress ??= new ReviewProgress(output);
      progress.emit(event.event);
    } else if (event.type === "reviewed") {
      progress?.[Symbol.dispose]();
      reviewed = event;
      printReport(output, event.report, event.logDir);
    } else context.emit(event);
  }

  const chosen = JUDGES.filter((name) => flags[`${name}Only`]);
  const input = { ...flags, judges: chosen.length > 0 ? chosen : undefined };
  const result = await reviewChange({ ...context, emit }, input).catch(async (error) => {
    // The report is worth having even when it could not be posted.
    if (reviewed) await printData(flags, reviewed);
    else progress?.[Symbol.dispose]();
    throw error;
  });
  if (result.outcome === "planned") {
    const { sha, agent, preview: { url: _, files = [], ...rest } = {} } = result.plan;
    if (flags.json) printJson({ sha, dryRun: true, agent, ...rest, files: files.map(({ path }) => path) });
    return ExitCode.ok;
  }
  const { report, approval, wasRefused } = result;
  if (approval)
    output.say(`${APPROVALS[approval.state]}: ${approval.reason}.`, approval.state === "withheld" ? "yellow" : "green");
  if (reviewed) await printData(flags, reviewed, approval);
  if (context.interrupt().stop.aborted) return ExitCode.interrupted;
  return wasRefused ? ExitCode.couldNotRun : EXIT_CODES[report.verdict] || (approval?.exitCode ?? ExitCode.ok);
}

function contextWithoutDryRun(command: string, flags: ReasonFlags): CliContext {
  if (flags.dryRun) throw new DroverError(`${command} changes only drover's own store, and has no --dry-run.`);
  return contextFor("review", flags);
}

export async function acceptCommand(commit: string, flags: ReasonFlags): Promise<ExitCode> {
  const context = contextWithoutDryRun("accept", flags);
  const { sha, paths } = await acceptUnreadText(context, { commit, reason: flags.reason });
  context.output.say(`Accepted unread: ${paths.join(", ")}. Run "drover review" to judge the rest.`);
  if (flags.json) printJson({ sha, paths, reason: flags.reason });
  return ExitCode.ok;
}

export async function dismissCommand(id: string, flags: ReasonFlags): Promise<ExitCode> {
  const context = contextWithoutDryRun("dismiss", flags);
  const { title, path, line } = await dismissFinding(context, { id, reason: flags.reason });
  context.output.say(`Dismissed "${title}" at ${path}:${line}. Run "drover review" to update the verdict.`);
  if (flags.json) printJson({ id, path, line, title, reason: flags.reason });
  return ExitCode.ok;
}
