import type { RepoFiles } from "../../../../scripts/repo-files.ts";
import type { Either } from "../expression.ts";
import type { Obstacle } from "../report.ts";
import type { Scope } from "../scope.ts";

/** A step that uses an action of another repository. */
export interface Use {
  action: string;
  /** What follows the `@`. */
  ref: string;
  /** Its inputs that have a value here. */
  given: Record<string, string>;
  files: RepoFiles;
  scope: Scope;
}

/** What stands in for an action. */
export interface Equivalent {
  run?: string;
  cwd?: string;
  tools?: Record<string, string>;
  /** Variables for this step and the later ones. */
  env?: Record<string, string>;
  keep?: string[];
  /** Those of its outputs that are known. */
  outputs?(name: string): string | Either | undefined;
  /** An output that only a run knows, and the command that prints it. */
  probe?: { output: string; command: string };
  /** The inputs of an upload-artifact step that it holds. */
  uploads?: Record<string, string>;
  note?: string;
  /** The programs, Rust toolchains and targets that it installs on a runner, and that this machine may lack. */
  provides?: string[];
  obstacle?: Obstacle;
}

export function inputLines(text: string | undefined): string[] {
  return (text ?? "")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#"));
}
