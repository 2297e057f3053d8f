// The text of the comment that `report = true` keeps on a pull request.

import type { ToolResult } from "../../config/api.ts";
import { fencedOutput, fitBody, inertLine } from "../../forge/markdown.ts";
import type { Evidence } from "../../store/reports.ts";
import type { Status } from "../../store/statuses.ts";
import { formatDuration, plural, shortSha } from "../../system/text.ts";
import { marksOf } from "./marks.ts";
import { publishable, shortened } from "./publishable.ts";

type Check = Evidence["checks"][number];

const HEADLINES: Record<Status["state"], string> = {
  pending: "is being checked",
  success: "passed",
  failure: "failed",
  error: "has no verdict",
};

/** With these, 200 rows fit in a comment even if every character has to be escaped. */
const LONGEST = { name: 80, machine: 40 };

function cell(text: string, most: number): string {
  return inertLine(shortened(text, most));
}

function machineOf({ worker }: Check, own: string): string {
  return worker ? `worker ${cell(worker.name, LONGEST.machine)}` : own;
}

function rowOf(check: Check, own: string): string {
  const { name, outcome, durationMs, savedMs } = check;
  const machine = machineOf(check, own);
  const took = formatDuration(durationMs);
  const cells: Record<Check["outcome"], string[]> = {
    passed: ["passed", took, machine],
    failed: ["**failed**", took, machine],
    reused: ["reused", savedMs === undefined ? "" : `saved ${formatDuration(savedMs)}`, `a pass of ${machine}`],
    skipped: ["skipped", "", ""],
    cancelled: ["cancelled", "", ""],
  };
  return `| ${[cell(name, LONGEST.name), ...cells[outcome]].join(" | ")} |`;
}

function describeTool({ name, wanted, version, matches }: ToolResult): string {
  return cell(`${name} ${version ?? "missing"}${matches ? "" : ` (the repository asks for ${wanted})`}`, 200);
}

/** A line for each machine that ran a check, or made a pass that was reused. */
function toolLines({ checks, tools }: Evidence, own: string): string[] {
  const counted = checks.filter(({ outcome }) => outcome !== "skipped" && outcome !== "cancelled");
  return [...Map.groupBy(counted, (check) => machineOf(check, own))].flatMap(([machine, its]) => {
    const described = new Set(its.flatMap(({ worker }) => worker?.tools ?? tools).map(describeTool));
    return described.size > 0 ? [`Tools on ${machine}: ${[...described].join(", ")}`] : [];
  });
}

function details(evidence: Evidence, own: string): string[] {
  const { checks, failures } = evidence;
  const table = ["| Check | Result | Time | Where |", "|---|---|---|---|", ...checks.map((check) => rowOf(check, own))];
  const unshown = checks.filter(({ outcome }) => outcome === "failed").length - failures.length;
  return [
    checks.length > 0 ? table.join("\n") : "",
    ...toolLines(evidence, own),
    ...failures.map(({ title, excerpt }) => `#### ${cell(title, 300)}${excerpt && `\n\n${fencedOutput(excerpt)}`}`),
    unshown > 0 ? `No output is shown for ${plural(unshown, "more failed check")}.` : "",
  ];
}

/** `login` is the poster's, on whose machine the run was. */
export async function reportComment(status: Status, evidence: Evidence | undefined, login: string): Promise<string> {
  const { sha, state } = status;
  const [context, description] = await Promise.all([publishable(status.context), publishable(status.description)]);
  const own = `${cell(login, LONGEST.machine)}'s machine (${process.platform} ${process.arch})`;
  return fitBody([
    `${marksOf(status)}\n### ${cell(context, LONGEST.name)}: ${shortSha(sha)} ${HEADLINES[state]}`,
    `This is about commit ${sha} only, and says nothing of a later one.`,
    // The description of a pass only repeats the table.
    ...(state === "pending"
      ? []
      : [state === "success" ? "" : cell(description, 300), ...(evidence ? details(evidence, own) : [])]),
  ]);
}
