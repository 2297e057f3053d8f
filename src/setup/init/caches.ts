import { join } from "node:path";
import type { RepoFiles } from "../../scripts/repo-files.ts";
import { lineOf } from "../../scripts/shell/commands.ts";
import { reach } from "../../scripts/shell/reach.ts";
import type { ShellTask } from "../../scripts/shell-task.ts";
import { optionsOfCommand } from "../../scripts/tsconfig-file.ts";

/** Gitignore patterns of the caches that these tasks' compilers check against their sources before use. */
export function cachesOf(files: RepoFiles, tasks: ShellTask[]): string[] {
  const commands = tasks.flatMap((task) => reach(files, task).map(({ words }) => ({ words, cwd: task.cwd })));
  const running = (program: RegExp): typeof commands => commands.filter(({ words }) => program.test(lineOf(words)));
  const beside = (manifest: string, cache: string, program: RegExp): string[] =>
    running(program).flatMap(({ cwd }) => (files.first(cwd, manifest) ? `/${join(cwd, cache)}/` : []));
  const compilers = running(/^(tsc|tsgo|vue-tsc)( |$)/).map(({ words, cwd }) => optionsOfCommand(files, words, cwd));
  // A tsc that emits would trust its record, and not write again the files that are gone.
  const checksOnly =
    compilers.every(({ noEmit }) => noEmit) &&
    compilers.some(({ incremental, composite }) => incremental || composite) &&
    !commands.some(({ words }) => words.some((word) => /^(build|rollup|tsup|tsdown|webpack|pack)\b/.test(word)));
  return [
    ...beside("Cargo.toml", "target", /^cargo (?!fmt)/),
    ...beside("Package.swift", ".build", /^swift (build|test|run)/),
    ...(running(/^mypy( |$)/).length > 0 ? [".mypy_cache/"] : []),
    ...(checksOnly ? ["*.tsbuildinfo"] : []),
  ];
}
