import type { Row } from "./benchmark.ts";
import type { Machine } from "./machine.ts";

const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

function ratioOf({ drover, baseline, total }: Row): number | undefined {
  if (!baseline) return undefined;
  if (total) return sum(drover) / sum(baseline.samples);
  return median(drover.map((sample, round) => sample / baseline.samples[round]));
}

/** Reduces a row's samples to its figures, and holds them against the target. */
export function judge(row: Row) {
  const figure = row.total ? sum : median;
  const drover = { value: figure(row.drover), samples: row.drover };
  const baseline = row.baseline && { value: figure(row.baseline.samples), ...row.baseline };
  const ratio = ratioOf(row);
  const judged = ratio ?? drover.value;
  const { target } = row;
  const met = target && ("below" in target ? judged < target.below : judged <= target.atMost);
  return { ...row, drover, baseline, ratio, met };
}

function cellsOf({ work, unit, drover, baseline, ratio, target, met }: ReturnType<typeof judge>): string[] {
  const amount = (value: number) =>
    `${value.toLocaleString("en-US", { maximumFractionDigits: value < 20 ? 1 : 0 })} ${unit}`;
  const limit = target && ("below" in target ? `< ${target.below}` : `≤ ${target.atMost}`);
  return [
    work,
    amount(drover.value),
    baseline?.name ?? "",
    baseline ? amount(baseline.value) : "",
    ratio === undefined ? "" : `${ratio.toFixed(ratio < 0.2 ? 3 : 2)}x`,
    ...(limit ? [baseline ? `${limit}x` : limit, met ? "met" : "MISSED"] : ["", ""]),
  ];
}

/** Markdown, so that it can be pasted into the docs. */
export function renderRows(results: ReturnType<typeof judge>[]): string {
  const head = ["Work", "drover", "Baseline", "Its figure", "Ratio", "Target", "Result"];
  const body = results.map(cellsOf);
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((cells) => cells[column].length)));
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}

export function renderTable(results: ReturnType<typeof judge>[], machine: Machine, forge: boolean): string {
  const { cpu, cores, memoryGb, platform, loadAtStart, versions } = machine;
  const software = Object.entries(versions).map((entry) => entry.join(" "));
  return [
    renderRows(results),
    "",
    `${cpu}, ${cores} cores, ${memoryGb} GB, ${platform}; ${software.join(", ")}; load ${loadAtStart} at the start.`,
    ...(forge ? [] : ["With --no-forge: timed checks posted no status."]),
  ].join("\n");
}
