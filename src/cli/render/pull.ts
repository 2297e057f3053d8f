import type { InboxItem } from "../../status/pull-inbox.ts";
import type { PullState } from "../../pull/view-schema.ts";
import type { Output, Style } from "./output.ts";

export const STATE_STYLES: Record<PullState, Style> = {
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

/** Prints a line of progress with the time. */
export function narrator(output: Output): (line: string) => void {
  return (line) =>
    output.line(`${output.paint("dim", new Date().toTimeString().slice(0, 8))} ${output.paint(undefined, line)}`);
}

export function printItem(output: Output, item: InboxItem, whole: boolean = false): void {
  const indented = (text: string): string => output.paint(undefined, text.replace(/^/gm, "    "));
  output.line(
    `${output.paint("yellow", item.id)}  ${output.paint(undefined, item.where)}  ${output.paint("bold", item.title)}`,
  );
  if (item.url || item.prUrl) output.line(output.paint("dim", `    ${item.url || item.prUrl}`));
  const lines = item.detail?.trim().split("\n") ?? [];
  const cut = !whole && lines.length > SHORT_DETAIL_LINES;
  // A draft answers the end of its thread.
  const short =
    item.kind === "reply"
      ? ["...", ...lines.slice(-SHORT_DETAIL_LINES)]
      : [...lines.slice(0, SHORT_DETAIL_LINES), "..."];
  if (lines.length > 0) output.line(indented((cut ? short : lines).join("\n")));
  if (item.draft !== undefined) output.line(indented(`Draft reply: ${item.draft}`));
  const verbs = [
    ...(cut ? ["show"] : []),
    ...item.verbs.flatMap((verb) => (verb === "send" ? [verb, "edit"] : [verb])),
  ];
  if (verbs.length > 0) output.line(output.paint("cyan", `    drover inbox ${verbs.join("|")} ${item.id}`));
}

export function printDiff(output: Output, diff: string): void {
  const styles: Record<string, Style> = { "+": "green", "-": "red", "@": "cyan" };
  output.line(
    diff
      .split("\n")
      .map((line) => output.paint(styles[line.charAt(0)], line))
      .join("\n"),
  );
}
