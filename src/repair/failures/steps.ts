import { printable } from "../../system/text.ts";
import { endsFailedStep } from "./lines.ts";

/** A job's log as plain lines, and where its failed steps lie in them, both ends included. */
export interface Log {
  lines: string[];
  failed: { first: number; last: number }[];
  /** Where each step begins, and what the runner said of it first: its title, script and settings. */
  steps: { first: number; header: string[] }[];
}

const LONGEST_LINE = 500;
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const COMMAND = /^(?:##\[(\w+)\]|::(group|endgroup|error|warning|notice|debug)(?: .*?)?::)/;
const LABELS: Record<string, string> = { error: "Error: ", warning: "Warning: " };

function plain(raw: string): string {
  const line = raw.replace(TIMESTAMP, "").trimEnd();
  // A progress bar redraws itself after each carriage return.
  const text = printable(line.slice(line.lastIndexOf("\r") + 1));
  return text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE - 100)} … ${text.slice(-97)}` : text;
}

export function readLog(log: string): Log {
  const lines: string[] = [];
  const failed: Log["failed"] = [];
  const steps: Log["steps"] = [];
  let first = 0;
  let group: { at: number; isHeader: boolean } | undefined;
  for (const raw of log.split("\n")) {
    const line = plain(raw);
    const [marker = "", hashed, command = hashed] = COMMAND.exec(line) ?? [];
    const text = line.slice(marker.length);
    if (command === "group") group = text.startsWith("Run ") ? { at: lines.length, isHeader: false } : undefined;
    // A script can open a group called "Run tests" too, but only the runner's lists a step's settings.
    if (group && /^(?:shell: |with:$|env:$)/.test(line)) group.isHeader = true;
    if (command === "endgroup") {
      if (group?.isHeader) {
        // The header echoes the whole script, with error messages that it may never print.
        steps.push({ first: group.at, header: lines.slice(group.at) });
        lines.length = group.at + 1;
        first = group.at;
      }
      group = undefined;
    } else if (command !== "debug" && text.trim()) {
      const labelled = (/^\w*error:/i.test(text) ? "" : (LABELS[command ?? ""] ?? "")) + text;
      if (text === "Post job cleanup.") first = lines.length;
      lines.push(labelled);
      if (endsFailedStep(labelled)) {
        failed.push({ first, last: lines.length - 1 });
        first = lines.length;
        group = undefined;
      }
    }
  }
  if (failed.length > 0) return { lines, failed, steps };
  const cleanUp = lines.findIndex((line) => /^(?:Post job cleanup\.|Cleaning up orphan processes)$/.test(line));
  return { lines, steps, failed: [{ first: 0, last: (cleanUp > 0 ? cleanUp : lines.length) - 1 }] };
}
