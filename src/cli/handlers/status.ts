import ms from "ms";
import { OLD_AFTER_MS } from "../../ops/dashboard/types.ts";
import { activityOf, lacksForge, readStatus } from "../../ops/status.ts";
import type { ForgeHealth } from "../../status/freshness.ts";
import type { PullSummary } from "../../status/pulls.ts";
import type { Stage } from "../../status/stage.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { printable } from "../../system/text.ts";
import type { CliContext } from "../context.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import type { Output, Style } from "../render/output.ts";
import { type Cell, tableLines } from "../render/table.ts";
import { taskLines } from "../render/task.ts";

export interface StatusFlags {
  watch?: boolean;
  json?: boolean;
}

const REFRESH_MS = 500;
const HEADER = ["PR", "Title", "Checks", "Review", "Conflicts", "drover", "Cost", "Waits for you"];
const CHECK_STYLES: Record<PullSummary["checks"], Style> = {
  none: "dim",
  pending: "yellow",
  passed: "green",
  failed: "red",
};

const STAGE_STYLES: Record<Stage, Style> = {
  "needs-you": "yellow",
  stopped: "yellow",
  working: "cyan",
  waiting: "dim",
  ready: "green",
  "left-alone": "dim",
  done: "dim",
};

/** An age, since loading the locale and the time zone for a date would take a fifth of this command's time. */
function ago(time: number): string {
  const ageMs = Date.now() - time;
  return ageMs < 60_000 ? "just now" : `${ms(ageMs, { long: true })} ago`;
}

/** The age of a row that is older than its forge's line says. */
function ageOf({ address, stage, seenAt }: PullSummary, forges: ForgeHealth[]): string {
  const lookedAt = forges.find(({ host }) => host === address.host)?.lookedAt ?? Date.now();
  return stage !== "done" && lookedAt - seenAt > OLD_AFTER_MS ? ` (seen ${ago(seenAt)})` : "";
}

function cellsOf(row: PullSummary, forges: ForgeHealth[]): Cell[] {
  const { name, stackedOn, title, checks, review, conflicting, stage, fault, costUsd, needs } = row;
  return [
    [stackedOn ? `${name} ${stackedOn}` : name, "bold"],
    title,
    [checks, CHECK_STYLES[checks]],
    review ? [review.replace("_", " "), review === "approve" ? "green" : "red"] : "-",
    conflicting ? ["yes", "red"] : "-",
    [activityOf(row) + ageOf(row, forges), fault ? "red" : STAGE_STYLES[stage]],
    costUsd > 0 ? `$${costUsd.toFixed(2)}` : "-",
    [needs.map((need) => need.title).join("; ") || "-", needs.length > 0 ? "yellow" : undefined],
  ];
}

async function whenEmpty(context: CliContext): Promise<string> {
  const next = (await lacksForge(context))
    ? 'This repository has no remote on a known forge; "drover" shows where its branch stands.'
    : '"drover sweep" finds yours.';
  return `drover has seen no pull request yet. ${next}`;
}

function forgeLines(output: Output, { host, lookedAt, triedAt, problem, hidden }: ForgeHealth): string[] {
  const looked =
    lookedAt === null ? `drover has yet to list your pull requests on ${host}.` : `Looked at ${host} ${ago(lookedAt)}.`;
  return [
    problem === null
      ? output.paint("dim", looked)
      : output.paint("red", printable(`${looked} The last try, ${ago(triedAt)}, failed: ${problem}`)),
    ...hidden.map((cause) => output.paint("yellow", printable(cause))),
  ];
}

/** Nothing when there is no pull request and no task. */
function screen(context: CliContext): string | undefined {
  const { output } = context;
  const { pulls: rows, tasks: all, forges } = readStatus(context);
  const tasks = taskLines(
    output,
    all.filter(({ turn }) => turn !== "nobody"),
  );
  const health = forges.flatMap((forge) => forgeLines(output, forge));
  if (rows.length === 0) {
    const isAmiss = forges.some(({ problem, hidden }) => problem !== null || hidden.length > 0);
    return tasks.length > 0 || isAmiss ? [...tasks, ...health].join("\n") : undefined;
  }
  return [
    ...tableLines(
      output,
      HEADER,
      rows.map((row) => cellsOf(row, forges)),
    ),
    ...(tasks.length > 0 ? ["", ...tasks] : []),
    ...health,
    output.paint("dim", '"drover sweep" looks again.'),
  ].join("\n");
}

export async function statusCommand(flags: StatusFlags): Promise<ExitCode> {
  if (flags.json && flags.watch) throw new DroverError("--json prints one value, so it does not go with --watch.");
  const context = contextFor("status", flags);
  const { output } = context;
  if (flags.json) {
    const { pulls, ...rest } = readStatus(context);
    printJson({ pulls: pulls.map(({ choices: _, sweptAt: __, refreshed: ___, ...row }) => row), ...rest });
  } else if (!flags.watch) output.line(screen(context) ?? (await whenEmpty(context)));
  else {
    const { stop } = context.interrupt();
    const draw = output.isTerminal
      ? (await import("log-update")).createLogUpdate(output.stream, { showCursor: true })
      : output.line.bind(output);
    const empty = await whenEmpty(context);
    for (let shown = ""; !stop.aborted; await Bun.sleep(REFRESH_MS)) {
      const text = screen(context) ?? empty;
      if (text !== shown) draw(text);
      shown = text;
    }
  }
  return ExitCode.ok;
}
