import type { RunResult, ToolResult } from "../../config/api.ts";
import type { CheckSummary, OpEvent } from "../../ops/context.ts";
import type { LeftOut } from "../../run/left-out.ts";
import { oneLine, shortSha } from "../../system/text.ts";
import type { CliContext } from "../context.ts";
import { CheckProgress } from "./check-progress.ts";
import type { Output } from "./output.ts";

function describeTools(output: Output, tools: ToolResult[]): string {
  const present = new Set(tools.flatMap(({ name, version }) => (version ? [`${name} ${version}`] : [])));
  const warnings = tools
    .filter(({ matches }) => !matches)
    .map(({ name, wanted, version }) =>
      version
        ? `The repository asks for ${name} ${wanted}, and this machine has ${version}. Install that version, or mise.`
        : `The repository asks for ${name}, and this machine has none. Install it, or mise.`,
    );
  const lines = present.size > 0 ? [output.paint("dim", `Tools: ${[...present].join(", ")}`)] : [];
  return [...lines, ...[...new Set(warnings)].map((line) => output.paint("yellow", line))].join("\n");
}

/** The status's name goes only to a result that is a commit's verdict. */
export function resultTitle({ context, dirty, only }: Pick<RunResult, "context" | "dirty" | "only">): string {
  if (only) return `Only ${only.join(", ")}${dirty ? ", in the working tree" : ""}`;
  return dirty ? "The working tree" : context;
}

export function describeLeftOut(uncommitted: LeftOut): string {
  const what =
    uncommitted === "unknown"
      ? "Uncommitted changes, if there are any, were left out"
      : `Uncommitted changes were left out: ${oneLine(uncommitted.slice(0, 5).join(", "))}${uncommitted.length > 5 ? " and more" : ""}`;
  return `${what}. "drover check --dirty" includes them.`;
}

function printSummary(
  { output, command }: Pick<CliContext, "output" | "command">,
  { result, delivery, failing }: CheckSummary,
): void {
  for (const { title, lines } of failing) {
    output.line(`\n${output.paint("bold", `Last lines of ${title}:`)}`);
    output.line(output.paint(undefined, lines.map((line) => `  ${line}`).join("\n")));
  }
  const log = result.dirty || result.only ? "drover log" : `drover log ${shortSha(result.sha)}`;
  if (failing.length > 0) output.line(output.paint("dim", `The whole log: ${log}`));
  const { problem, description } = result;
  // Such a problem is the description and its remedy, so it takes the description's place.
  const said = problem?.startsWith(description) && !problem.includes("\n") ? problem : description;
  if (problem && problem !== said) output.line(`\n${output.paint("red", problem)}`);
  if (result.lostTeardowns) output.line(`\n${output.paint("yellow", result.lostTeardowns)}`);
  if (result.tools) output.line(`\n${describeTools(output, result.tools)}`);
  const style = result.state === "success" ? "green" : "red";
  output.line(`\n${output.paint(style, `${resultTitle(result)}: ${result.state}`)} · ${output.paint(undefined, said)}`);
  // `open` goes on to say that nothing was pushed, and why.
  if (command !== "open") output.line(output.paint(delivery.posted ? "dim" : "yellow", delivery.text));
}

/** The same context, which also shows checks as they run and how they ended. */
export function showingChecks<Event>(context: CliContext<Event>): CliContext<Event> {
  let progress: CheckProgress | undefined;
  function emit(given: OpEvent | Event): void {
    const event = given as OpEvent;
    if (event.type === "check") {
      progress ??= new CheckProgress(context.output);
      progress.emit(event.event);
    } else if (event.type === "checked") {
      progress?.[Symbol.dispose]();
      progress = undefined;
      if (event.summary) printSummary(context, event.summary);
    } else context.emit(given);
  }
  return { ...context, emit };
}
