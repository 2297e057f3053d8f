import { postResults, readRunLog } from "../../ops/results.ts";
import { ExitCode } from "../../system/errors.ts";
import { shortSha, shownLog } from "../../system/text.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { checkLine } from "../render/check-progress.ts";

export interface PostFlags {
  wait: number;
  dryRun?: boolean;
  json?: boolean;
}

export async function postCommand(revision: string, flags: PostFlags): Promise<ExitCode> {
  const context = contextFor("post", flags);
  const { sha, statuses, delivery, message } = await postResults(context, {
    ...flags,
    revision,
    waitSeconds: flags.wait,
  });
  context.output.say(message);
  if (flags.json) printJson({ sha, statuses, posted: delivery?.posted ?? false, dryRun: flags.dryRun });
  if (!delivery || delivery.posted) return ExitCode.ok;
  return delivery.failure === "unknown-commit" ? ExitCode.failed : ExitCode.couldNotRun;
}

export interface LogFlags {
  check?: string;
  json?: boolean;
}

export async function logCommand(revision: string, flags: LogFlags): Promise<ExitCode> {
  const context = contextFor("log", flags);
  const { output } = context;
  const { sha, result, logs } = await readRunLog(context, { revision, check: flags.check });
  if (flags.json) {
    printJson({ sha, state: "pending", ...result, logs });
    return ExitCode.ok;
  }
  for (const { title, text, reusedFrom } of logs) {
    output.say(`── ${title}${reusedFrom ? `, reused from a run on ${shortSha(reusedFrom)}` : ""}`, "bold");
    output.line(shownLog(text));
  }
  if (flags.check !== undefined && logs.length > 0) return ExitCode.ok;
  for (const check of result?.checks ?? [])
    if (check.name === (flags.check ?? check.name)) output.line(checkLine(output, check));
  if (result?.problem) output.line(output.paint("red", result.problem));
  output.line(
    output.paint("bold", result ? `${result.context}: ${result.state} · ${result.description}` : "Still running."),
  );
  return ExitCode.ok;
}
