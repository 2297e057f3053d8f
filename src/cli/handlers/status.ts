import { type PullRow, pullRows } from "../../status/pulls.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { taskRows } from "../../status/tasks.ts";
import { printJson } from "../command.ts";
import { Output, type Style } from "../render/output.ts";
import { STATE_STYLES } from "../render/pull.ts";
import { type Cell, tableLines } from "../render/table.ts";
import { taskLines } from "../render/task.ts";

export interface StatusFlags {
  watch?: boolean;
  json?: boolean;
}

const REFRESH_MS = 500;
const HEADER = ["PR", "Title", "Checks", "Review", "Conflicts", "drover", "Cost", "Waits for you"];
const CHECK_STYLES: Record<PullRow["checks"], Style> = {
  none: "dim",
  pending: "yellow",
  passed: "green",
  failed: "red",
};

function cellsOf({ name, title, checks, review, conflicting, state, reason, fault, costUsd, needs }: PullRow): Cell[] {
  const doing = ["working", "waiting", "untested"].includes(state) ? reason : state.replace("-", " ");
  return [
    [name, "bold"],
    title,
    [checks, CHECK_STYLES[checks]],
    review ? [review.replace("_", " "), review === "approve" ? "green" : "red"] : "-",
    conflicting ? ["yes", "red"] : "-",
    fault ? [`failed: ${fault.message}`, "red"] : [doing, STATE_STYLES[state]],
    costUsd > 0 ? `$${costUsd.toFixed(2)}` : "-",
    [needs.map((need) => need.title).join("; ") || "-", needs.length > 0 ? "yellow" : undefined],
  ];
}

function screen(output: Output): string {
  const rows = pullRows();
  const tasks = taskLines(
    output,
    taskRows().filter(({ turn }) => turn !== "nobody"),
  );
  if (rows.length === 0 && tasks.length > 0) return tasks.join("\n");
  if (rows.length === 0) return 'drover has seen no pull request yet. "drover sweep" finds yours.';
  const lookedAt = new Date(Math.max(...rows.map((row) => row.lookedAt))).toLocaleString();
  return [
    ...tableLines(output, HEADER, rows.map(cellsOf)),
    ...(tasks.length > 0 ? ["", ...tasks] : []),
    output.paint("dim", `Last change seen ${lookedAt}. "drover sweep" looks again.`),
  ].join("\n");
}

export async function status(flags: StatusFlags): Promise<ExitCode> {
  if (flags.json && flags.watch) throw new DroverError("--json prints one value, so it does not go with --watch.");
  const output = Output.for(flags);
  if (flags.json) printJson({ pulls: pullRows().map(({ choices: _, sweptAt: __, ...row }) => row), tasks: taskRows() });
  else if (!flags.watch) output.line(screen(output));
  else {
    const { stop } = watchSignals();
    const draw = output.isTerminal
      ? (await import("log-update")).createLogUpdate(output.stream, { showCursor: true })
      : output.line.bind(output);
    for (let shown = ""; !stop.aborted; await Bun.sleep(REFRESH_MS)) {
      const text = screen(output);
      if (text !== shown) draw(text);
      shown = text;
    }
  }
  return ExitCode.ok;
}
