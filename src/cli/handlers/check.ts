import { type CheckInput, check as checkCommit, previewCheck } from "../../ops/check.ts";
import { ExitCode } from "../../system/errors.ts";
import { shortSha } from "../../system/text.ts";
import type { CliContext } from "../context.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { describeLeftOut, showingChecks } from "../render/check-summary.ts";

export interface CheckFlags extends Omit<CheckInput, "revision"> {
  dryRun?: boolean;
  json?: boolean;
}

async function dryRun(context: CliContext, revision: string, flags: CheckFlags): Promise<ExitCode> {
  const { output } = context;
  const { sha, context: status, postTo, checks } = await previewCheck(context, { ...flags, revision });
  output.line(`Would validate ${flags.dirty ? "the working tree" : shortSha(sha)} with:`);
  for (const { name, waitsFor, onWorker } of checks) {
    const after = waitsFor.length > 0 ? `, after ${waitsFor.join(", ")}` : "";
    const where = onWorker ? `, on a worker${onWorker.length > 0 ? ` with ${onWorker.join(" and ")}` : ""}` : "";
    output.line(output.paint(undefined, `  ${name}${after}${where}`));
  }
  output.line(output.paint(undefined, postTo ? `Would post "${status}" to ${postTo}.` : "Would post nothing."));
  if (flags.json) printJson({ sha, dryRun: true, context: status, postTo, checks });
  return ExitCode.ok;
}

export async function checkCommand(revision: string, flags: CheckFlags): Promise<ExitCode> {
  const context = showingChecks(contextFor("check", flags));
  if (flags.dryRun) return dryRun(context, revision, flags);
  const { result, delivery, uncommitted, wasInterrupted, wasRefused } = await checkCommit(context, {
    ...flags,
    revision,
  });
  if (uncommitted) context.output.say(describeLeftOut(uncommitted), "yellow");
  if (flags.json)
    printJson({
      ...result,
      uncommitted,
      posted: delivery.posted,
      report: delivery.posted ? delivery.report : undefined,
      notPosted: delivery.posted ? undefined : delivery.failure,
    });
  if (wasInterrupted) return ExitCode.interrupted;
  if (wasRefused || result.state === "error") return ExitCode.couldNotRun;
  return result.state === "success" ? ExitCode.ok : ExitCode.failed;
}
