import * as v from "valibot";
import { positive } from "../../ops/context.ts";
import { withoutSecrets } from "../../ops/for-agent.ts";
import { logInput, type RunLog, readRunLog } from "../../ops/results.ts";
import { shortSha, shownLog } from "../../system/text.ts";
import { defineTool, described, firstOf, READS } from "../tool.ts";

const MOST_LOGS = 4;
const MOST_CHARACTERS = 12_000;
/** Lines that are scanned and not shown, since a private key is known by its first. */
const LEAD_IN = 100;

interface Page {
  text: string;
  /** How many lines come before it. */
  earlier: number;
  /** What leads to those. */
  nextSkip?: number;
}

async function pageOf(log: string, wanted: number, skip: number, room: number): Promise<Page> {
  const lines = shownLog(log).trimEnd().split("\n");
  const end = Math.max(0, lines.length - skip);
  let start = end;
  for (let used = 0; start > 0 && end - start < wanted; start--) {
    used += (lines[start - 1]?.length ?? 0) + 1;
    if (used > room && start < end) break;
  }
  const scanned = await withoutSecrets(lines.slice(Math.max(0, start - LEAD_IN), end).join("\n"));
  const text =
    end > start
      ? scanned
          .split("\n")
          .slice(start - end)
          .join("\n")
          .slice(-room)
      : "";
  return { text, earlier: start, nextSkip: start > 0 ? lines.length - start : undefined };
}

/** After a failure, the logs of the checks that passed are left out. */
function worthReading({ logs, result }: RunLog): RunLog["logs"] {
  const outcomeOf = (title: string): string | undefined => result?.checks.find(({ name }) => name === title)?.outcome;
  const written = logs.filter(({ text }) => text !== "");
  const failed = written.filter(({ title }) => outcomeOf(title) === "failed");
  return failed.length > 0 ? [...failed, ...written.filter(({ title }) => !outcomeOf(title))] : written;
}

const { revision, check } = logInput.entries;

export const logTool = defineTool(
  {
    revision: described(revision, "The commit whose validation is meant; by default, this worktree's latest run"),
    check: described(check, "Only this check's output"),
    lines: described(v.optional(positive, 100), "How many lines of each log"),
    skip: described(v.optional(v.pipe(v.number(), v.integer(), v.minValue(0)), 0), "Leave out this many last lines"),
  },
  {
    name: "log",
    description: "Read the end of the output of a run of checks, or earlier parts of it.",
    annotations: READS,
    async call(context, { lines, skip, ...input }) {
      const log = await readRunLog(context, input);
      const { shown, more } = firstOf(worthReading(log), MOST_LOGS);
      const room = Math.floor(MOST_CHARACTERS / shown.length);
      const logs = await Promise.all(
        shown.map(async ({ title, text, reusedFrom }) => ({
          name: title,
          reusedFrom,
          ...(await pageOf(text, lines, skip, room)),
        })),
      );
      const { state = "pending", description = "Still running", dirty, problem } = log.result ?? {};
      const hints = [
        more && "Name a check to read one that is left out.",
        logs.some(({ nextSkip }) => nextSkip) && "For earlier lines, pass a log's nextSkip as skip.",
      ];
      const next = hints.filter(Boolean).join(" ") || undefined;
      return { state, description, sha: log.sha, dirty, problem, logs, moreLogs: more, next };
    },
    inWords: ({ state, description, sha, dirty, problem, logs }) => [
      `${state}: ${description} (${dirty ? "the working tree" : shortSha(sha)})`,
      problem,
      ...logs.flatMap(({ name, text, nextSkip }) => [`── ${name}${nextSkip ? ` (nextSkip ${nextSkip})` : ""}`, text]),
    ],
  },
);
