import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { lineOf } from "../../../scripts/shell/commands.ts";
import { onlyPrints } from "../../../scripts/shell/kinds.ts";
import { type Reached, type Runnable, reach } from "../../../scripts/shell/reach.ts";

// For a pull request, a runner's HEAD merges the branch into its base: one parent is the base, the other the branch.
const HEAD = /(?:\bHEAD|\$\{\{\s*github\.sha\s*\}\}|\$\{?GITHUB_SHA\}?)/.source;
const FIRST_PARENT = new RegExp(`${HEAD}[~^]1?(?![\\w^~{])`, "g");
const SECOND_PARENT = new RegExp(`${HEAD}\\^2\\b`, "g");
const ONLY_THE_WORKING_TREE = /^git (status|ls-files|add|config|diff( --?[\w=-]+| HEAD)*( -- .*| [<>\d].*)?$)/;

/** A step's text with the merge's parents named as they are here, where HEAD is the branch itself. */
export function withMergeParents(script: string, base: string): string {
  return script.replace(SECOND_PARENT, "HEAD").replace(FIRST_PARENT, () => base);
}

/** The first command that takes the last commit for the whole pull request, and so sees less here. */
export function lastCommitOnly(reached: Reached[]): Reached | undefined {
  return reached.find(({ words }) => !onlyPrints(lineOf(words)) && lineOf(words).match(FIRST_PARENT));
}

/** Whether its answer may depend on commits and branches, which are not the same here as on a runner. */
export function readsHistory(files: RepoFiles, task: Runnable): boolean {
  const lines = reach(files, task).map(({ words }) => lineOf(words));
  return lines.some((line) => line.startsWith("git ") && !ONLY_THE_WORKING_TREE.test(line));
}
