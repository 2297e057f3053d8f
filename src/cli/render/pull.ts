import type { PullReport } from "../../ops/pulls.ts";
import type { Difference } from "../../pull/merge/seen.ts";
import type { PullState } from "../../pull/summary-schema.ts";
import type { InboxItem } from "../../status/items.ts";
import { shellWord, shortSha } from "../../system/text.ts";
import { printJson } from "../json.ts";
import type { Output, Style } from "./output.ts";

export const STATE_STYLES: Record<PullState | "stopped", Style> = {
  stopped: "yellow",
  working: "cyan",
  waiting: "dim",
  green: "green",
  untested: "yellow",
  "needs-you": "yellow",
  "left-alone": "dim",
  merged: "green",
  closed: "dim",
};

const SHORT_DETAIL_LINES = 8;

export function printItem(output: Output, item: InboxItem, whole: boolean = false): void {
  const indented = (text: string): string => output.paint(undefined, text.replace(/^/gm, "    "));
  output.line(
    `${output.paint("yellow", item.id)}  ${output.paint(undefined, item.where)}  ${output.paint("bold", item.title)}`,
  );
  if (item.url || item.prUrl) output.line(output.paint("dim", `    ${item.url || item.prUrl}`));
  if (item.note) output.line(indented(item.note));
  const detail = item.detail?.trim();
  // A title often ends with the whole of its reason.
  const lines = detail && !item.title.endsWith(detail) ? detail.split("\n") : [];
  const cut = !whole && lines.length > SHORT_DETAIL_LINES;
  // A draft answers the end of its thread.
  const short =
    item.draft !== undefined
      ? ["...", ...lines.slice(-SHORT_DETAIL_LINES)]
      : [...lines.slice(0, SHORT_DETAIL_LINES), "..."];
  if (lines.length > 0) output.line(indented((cut ? short : lines).join("\n")));
  if (item.draft !== undefined) output.line(indented(`Draft reply: ${item.draft}`));
  if (item.kind === "conflict") output.line(indented("Merge the base into its branch yourself, and push."));
  printVerbs(output, item, cut);
}

export function printVerbs(output: Output, item: InboxItem, hasMore: boolean = false): void {
  const verbs = [
    ...(hasMore ? ["show"] : []),
    // A raise takes an amount, so the detail has its whole command.
    ...item.verbs.filter((verb) => verb !== "raise").flatMap((verb) => (verb === "send" ? [verb, "edit"] : [verb])),
  ];
  if (verbs.length > 0) output.line(output.paint("cyan", `    drover inbox ${verbs.join("|")} ${item.id}`));
}

function printDiff(output: Output, diff: string): void {
  const styles: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };
  output.line(
    diff
      .split("\n")
      .map((line) => output.paint(styles[line.charAt(0)], line))
      .join("\n"),
  );
}

export function printPull(output: Output, report: PullReport, flags: { json?: boolean; dryRun?: boolean }): void {
  const { pr, sha, base, state, reason, action, needs } = report;
  const waitsForUser = needs.length > 0 && state === "needs-you";
  const headline = flags.dryRun && action ? `would ${reason}` : waitsForUser ? "it needs you" : reason;
  const where = `#${pr} at ${shortSha(sha)}${state === "merged" ? "" : `, into ${base}`}`;
  output.say(`${where}: ${state === "left-alone" ? `left alone, because ${reason}` : headline}.`, STATE_STYLES[state]);
  for (const item of needs) printItem(output, item);
  if (flags.json) printJson(report);
}

/** Prints what the user has not seen. Returns how to approve it. */
export function printDifference(
  output: Output,
  command: string,
  { head, base, diff, whole }: Difference,
  { local, testCmd, method }: { local?: boolean; testCmd?: string; method?: string },
): string {
  printDiff(output, diff);
  const valued = Object.entries({ sha: shortSha(head), base, method, "test-cmd": testCmd });
  const words = valued.flatMap(([name, value]) => (value ? [`--${name}`, shellWord(value)] : []));
  const flags = [...words, ...(local ? ["--local"] : [])].join(" ");
  return `Above is ${whole ? "the whole change" : "the difference"}. To approve the head: drover ${command} ${flags}`;
}
