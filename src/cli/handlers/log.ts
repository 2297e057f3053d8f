import { readRunLog } from "../../ops/results.ts";
import { ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { contextFor } from "../context.ts";
import { checkLine } from "../render/check-progress.ts";

export interface LogFlags {
  check?: string;
  json?: boolean;
}

export async function log(revision: string, flags: LogFlags): Promise<ExitCode> {
  const context = contextFor("log", flags);
  const { output } = context;
  const { sha, result, logs } = await readRunLog(context, { revision, check: flags.check });
  if (flags.json) {
    printJson({ sha, state: "pending", ...result, logs });
    return ExitCode.ok;
  }
  for (const { title, text } of logs) {
    output.say(`── ${title}`, "bold");
    output.say(text.replace(/\r+\n?/g, "\n"));
  }
  if (flags.check !== undefined) return ExitCode.ok;
  for (const check of result?.checks ?? []) output.line(checkLine(output, check));
  if (result?.problem) output.line(output.paint("red", result.problem));
  output.line(
    output.paint("bold", result ? `${result.context}: ${result.state} · ${result.description}` : "Still running."),
  );
  return ExitCode.ok;
}
