import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { basename, join } from "node:path";
import type { RunResult } from "../../config/api.ts";
import { logDirOf, logSections } from "../../run/logs.ts";
import { findRun } from "../../store/runs.ts";
import { DroverError } from "../../system/errors.ts";
import { namesIn } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
import type { OpContext } from "../context.ts";
import type { LogChunk } from "./types.ts";

const CHUNK_BYTES = 128 << 10;

/** The logs of a run's checks, and of its agents. */
export function logsOf(runId: string, checks: RunResult["checks"]): { name: string; title: string; path: string }[] {
  const sections = logSections(runId, { checks } as RunResult).map(({ title, path }) => ({
    name: basename(path),
    title,
    path,
  }));
  const agents = namesIn(logDirOf(runId)).filter(
    (name) => name.endsWith(".log") && !sections.some((section) => section.name === name),
  );
  return [
    ...sections,
    ...agents.map((name) => ({ name, title: basename(name, ".log"), path: join(logDirOf(runId), name) })),
  ];
}

/** One page of a log, however long it is: the one that ends at `to`, or else the last. */
export function readLogPage({ store }: OpContext, runId: string, name: string, to: number | undefined): LogChunk {
  const path = findRun(store, runId) && logsOf(runId, []).find((log) => log.name === name)?.path;
  if (!path) throw new DroverError("That log is gone.");
  // A running check can swap its log for a link or a pipe.
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { size } = fstatSync(file);
    const end = Math.min(to ?? size, size);
    const from = Math.max(0, end - CHUNK_BYTES);
    const bytes = Buffer.alloc(end - from);
    readSync(file, bytes, 0, bytes.length, from);
    // A page starts at a whole line, and the page before ends there.
    const skipped = from > 0 ? bytes.subarray(0, 4096).indexOf("\n") + 1 : 0;
    return {
      text: printable(bytes.toString("utf8", skipped).replace(/\r+\n?/g, "\n")),
      from: from + skipped,
      to: end,
      size,
    };
  } finally {
    closeSync(file);
  }
}
