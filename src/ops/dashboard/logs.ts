import { basename, join } from "node:path";
import type { RunResult } from "../../config/api.ts";
import { type LogSection, logDirOf, logSections } from "../../run/logs.ts";
import { findRun } from "../../store/runs.ts";
import { DroverError } from "../../system/errors.ts";
import { namesIn } from "../../system/files.ts";
import type { OpContext } from "../context.ts";
import { LogFile, type Span } from "./log-file.ts";
import { findFailure, findWords } from "./log-search.ts";
import type { LogName, LogPage, LogPlace } from "./types.ts";

const PAGE_BYTES = 128 << 10;

/** The logs of a run's checks, and of its agents. */
export function logsOf(runId: string, checks: RunResult["checks"]): (LogSection & { name: string })[] {
  const sections = logSections(runId, { checks }).map((section) => ({ ...section, name: basename(section.path) }));
  const agents = namesIn(logDirOf(runId)).filter(
    (name) => name.endsWith(".log") && !sections.some((section) => section.name === name),
  );
  return [
    ...sections,
    ...agents.map((name) => ({ name, title: basename(name, ".log"), path: join(logDirOf(runId), name) })),
  ];
}

function pathOf({ store }: OpContext, { run, name }: LogName): string {
  const path = findRun(store, run) && logsOf(run, []).find((log) => log.name === name)?.path;
  if (!path) throw new DroverError("That log is gone.");
  return path;
}

function pageOf(log: LogFile, span: Span): LogPage {
  return { ...span, size: log.size, text: log.text(span) };
}

function pageFrom(log: LogFile, from: number): LogPage {
  return pageOf(log, { from, to: log.cutNear(from + PAGE_BYTES) });
}

function pageUpTo(log: LogFile, to: number): LogPage {
  // A few lines are not left over for a page of their own.
  return pageOf(log, { from: to < 1.1 * PAGE_BYTES ? 0 : log.cutNear(to - PAGE_BYTES), to });
}

function pageAround(log: LogFile, { from, to }: Span): LogPage {
  const span = { from: log.cutNear(from - PAGE_BYTES / 2), to: log.cutNear(to + PAGE_BYTES / 2) };
  const [before, line] = [log.text({ from: span.from, to: from }), log.text({ from, to })];
  const text = before + line + log.text({ from: to, to: span.to });
  return { ...span, size: log.size, text, found: { from, to, index: before.length, length: line.length } };
}

/** One page of a log, however long that is. Where a line is sought and there is none, it is the last page. */
export async function readLogPage(context: OpContext, name: LogName, place: LogPlace): Promise<LogPage> {
  using log = new LogFile(pathOf(context, name));
  const { go, words = "" } = place;
  const offset = Math.min(place.offset ?? log.size, log.size);
  if (go === "from") return pageFrom(log, offset);
  if (go === "to") return pageUpTo(log, offset);
  const line = await (go === "failure" ? findFailure(log) : findWords(log, words, offset, go === "previous"));
  return line ? pageAround(log, line) : pageUpTo(log, log.size);
}

/** A whole log, as `drover log` prints it. */
export function streamLog(context: OpContext, name: LogName): AsyncIterable<string> {
  const path = pathOf(context, name);
  return (async function* (): AsyncGenerator<string> {
    using log = new LogFile(path);
    for await (const block of log.blocks({ from: 0, to: log.size })) yield log.text(block);
  })();
}
