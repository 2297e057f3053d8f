import type { ToolResult } from "../../config/api.ts";
import { lastLines, logSections } from "../../run/logs.ts";
import type { Delivery } from "../../repo/publish.ts";
import type { Validation } from "../../check/validate.ts";
import { shortSha } from "../../system/text.ts";
import type { Output } from "./output.ts";

const TAIL_LINES = 40;

export function describeDelivery(delivery: Delivery, sha: string): string {
  if (delivery.posted) return `Posted to ${delivery.to}.`;
  if (delivery.failure === "not-sent") return "Nothing was posted.";
  const later = `"drover post ${shortSha(sha)}"`;
  if (delivery.failure === "unknown-commit") {
    return `Nothing was posted: the commit is not pushed yet. The pre-push hook, ${later} or the next run will post it.`;
  }
  return `Nothing was posted. ${delivery.message}\nThe result is kept: the pre-push hook, ${later} or the next run will post it when it can.`;
}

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

export async function printSummary(output: Output, { runId, result, delivery }: Validation): Promise<void> {
  const anyFailed = result.checks.some((check) => check.outcome === "failed");
  const failing = logSections(runId, result).filter(({ index, title }) =>
    index === undefined
      ? result.problem !== undefined || (anyFailed && title === "Other output")
      : result.checks[index]?.outcome === "failed",
  );
  for (const { title, path } of failing) {
    output.line(`\n${output.paint("bold", `Last lines of ${title}:`)}`);
    output.line(output.paint(undefined, (await lastLines(path, TAIL_LINES)).map((line) => `  ${line}`).join("\n")));
  }
  if (failing.length > 0) output.line(output.paint("dim", `The whole log: drover log ${shortSha(result.sha)}`));
  if (result.problem) output.line(`\n${output.paint("red", result.problem)}`);
  if (result.tools) output.line(`\n${describeTools(output, result.tools)}`);
  const style = result.state === "success" ? "green" : "red";
  output.line(
    `\n${output.paint(style, `${result.context}: ${result.state}`)} · ${output.paint(undefined, result.description)}`,
  );
  output.line(output.paint(delivery.posted ? "dim" : "yellow", describeDelivery(delivery, result.sha)));
}
