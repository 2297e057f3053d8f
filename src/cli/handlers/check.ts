import type { RunResult } from "../../config/api.ts";
import { openProject, type Project } from "../../repo/repo.ts";
import { type Delivery, Publisher, wasRefused } from "../../repo/publish.ts";
import { DEFAULT_JOBS } from "../../check/schedule.ts";
import { emptySlots } from "../../run/workspace.ts";
import { validate } from "../../check/validate.ts";
import { type Commit, resolveCommit } from "../../git/clone.ts";
import { ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { shortSha } from "../../system/text.ts";
import { printJson } from "../command.ts";
import { CheckProgress } from "../render/check-progress.ts";
import { printSummary } from "../render/check-summary.ts";
import { Output } from "../render/output.ts";

export interface CheckFlags {
  clean?: boolean;
  force?: boolean;
  jobs?: number;
  keepGoing?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

function exitCodeOf(result: RunResult, delivery: Delivery): ExitCode {
  if (wasRefused(delivery) || result.state === "error") return ExitCode.couldNotRun;
  return result.state === "success" ? ExitCode.ok : ExitCode.failed;
}

async function dryRun(project: Project, commit: Commit, flags: CheckFlags): Promise<ExitCode> {
  const { previewPlan } = await import("../../check/read-plan.ts");
  const { context, checks } = await previewPlan(project, commit);
  const postTo = project.remotes.base?.address ? project.remotes.base.identity : null;
  const listed = checks.map(({ name, waitsFor }) => ({ name, waitsFor: waitsFor.map((at) => checks[at]?.name) }));
  const output = Output.for(flags);
  output.line(`Would validate ${shortSha(commit.sha)} with:`);
  for (const { name, waitsFor } of listed) {
    output.line(output.paint(undefined, `  ${name}${waitsFor.length > 0 ? `, after ${waitsFor.join(", ")}` : ""}`));
  }
  output.line(output.paint(undefined, postTo ? `Would post "${context}" to ${postTo}.` : "Would post nothing."));
  if (flags.json) printJson({ sha: commit.sha, dryRun: true, context, postTo, checks: listed });
  return ExitCode.ok;
}

export async function check(revision: string, flags: CheckFlags): Promise<ExitCode> {
  const project = await openProject();
  const commit = await resolveCommit(project.clone, revision);
  if (flags.dryRun) return dryRun(project, commit, flags);
  if (flags.clean) emptySlots(project.clone.commonDir);

  const output = Output.for(flags);
  const publisher = new Publisher(project);
  const interrupt = watchSignals();
  const progress = new CheckProgress(output);
  const validation = await validate(project, commit, {
    publisher,
    jobs: flags.jobs ?? DEFAULT_JOBS,
    keepGoing: flags.keepGoing ?? false,
    force: Boolean(flags.force || flags.clean),
    cold: flags.clean,
    interrupt,
    emit: progress.emit,
  }).finally(() => progress[Symbol.dispose]());

  const { result, delivery } = validation;
  await printSummary(output, validation);
  if (flags.json)
    printJson({ ...result, posted: delivery.posted, notPosted: delivery.posted ? undefined : delivery.failure });
  if (interrupt.stop.aborted && result.state === "error") return ExitCode.interrupted;
  if (delivery.posted || delivery.failure === "unknown-commit") {
    const sent = await publisher.catchUp([commit.sha]);
    if (sent.length > 0)
      output.line(output.paint("dim", `Also posted the results of ${sent.map(shortSha).join(", ")}.`));
  }
  return exitCodeOf(result, delivery);
}
