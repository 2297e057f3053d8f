// Parsing drover's source is a third of a check that reuses everything, so `check` keeps its bytecode in the package.
import { statSync } from "node:fs";
import { join } from "node:path";
import { readCached } from "../system/files.ts";
import { packageRoot } from "../system/paths.ts";

type Program = typeof import("./run-command.ts");

/** What a build was made from. */
export interface Sources {
  root: string;
  stamps: Record<string, string | undefined>;
}

export const BYTECODE_DIR: string = join(packageRoot, "node_modules/.cache/drover");
export const SOURCES_FILE = "sources.json";

export function stampOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}

/** Nothing once the package has moved, or any file that went into it has changed. */
export function compiledCheck(): Program | undefined {
  const sources = readCached<Sources>(join(BYTECODE_DIR, SOURCES_FILE));
  const isCurrent =
    sources?.root === packageRoot && Object.entries(sources.stamps).every(([path, stamp]) => stampOf(path) === stamp);
  return isCurrent ? require(join(BYTECODE_DIR, "check.cjs")) : undefined;
}
