import { followRunLog, postResults, readRunLog } from "../../ops/results.ts";
import { ExitCode } from "../../system/errors.ts";
import { shortSha, shownLog } from "../../system/text.ts";
import type { CliContext } from "../context.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { checkLine } from "../render/check-progress.ts";
import { resultTitle } from "../render/check-summary.ts";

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
  const report = delivery?.posted ? delivery.report : undefined;
  if (flags.json) printJson({ sha, statuses, posted: delivery?.posted ?? false, report, dryRun: flags.dryRun });
  if (!delivery || delivery.posted) return ExitCode.ok;
  return delivery.failure === "unknown-commit" ? ExitCode.failed : ExitCode.couldNotRun;
}

export interface LogFlags {
  check?: string;
  follow?: boolean;
  json?: boolean;
}

/** Prints a heading whenever the lines come from another log. */
function follow(context: CliContext, input: { revision?: string; check?: string }): ReturnType<typeof followRunLog> {
  const { output } = context;
  let last: string | undefined;
  const emit: Parameters<typeof followRunLog>[0]["emit"] = (event) => {
    if (event.type !== "lines") return context.emit(event);
    const { title, text } = event.lines;
    if (title !== last) output.say(`── ${title}`, "bold");
    last = title;
    output.line(shownLog(text).replace(/\n$/, ""));
  };
  return followRunLog({ ...context, emit }, input);
}

export async function logCommand(revision: string | undefined, flags: LogFlags): Promise<ExitCode> {
  const context = contextFor("log", flags);
  const { output } = context;
  const input = { revision, check: flags.check };
  const { sha, dirty, only, result, logs, wasFollowed } = flags.follow
    ? await follow(context, input)
    : { ...(await readRunLog(context, input)), wasFollowed: false };
  if (flags.json) {
    printJson({ sha, state: "pending", ...result, dirty, only, logs });
    return ExitCode.ok;
  }
  for (const { title, text, reusedFrom } of logs.filter(({ reusedFrom }) => !wasFollowed || reusedFrom)) {
    output.say(`── ${title}${reusedFrom ? `, reused from a run on ${shortSha(reusedFrom)}` : ""}`, "bold");
    output.line(shownLog(text));
  }
  if (flags.check !== undefined && logs.length > 0 && !wasFollowed) return ExitCode.ok;
  for (const check of result?.checks ?? [])
    if (check.name === (flags.check ?? check.name)) output.line(checkLine(output, check));
  if (result?.problem) output.line(output.paint("red", result.problem));
  output.line(
    output.paint(
      "bold",
      result ? `${resultTitle({ ...result, dirty, only })}: ${result.state} · ${result.description}` : "Still running.",
    ),
  );
  return ExitCode.ok;
}
