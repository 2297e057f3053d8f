import { basename } from "node:path";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { lineOf } from "../../../scripts/shell/commands.ts";
import { follow, type Runnable, tracesOf } from "../../../scripts/shell/reach.ts";
import { pathFrom, type Traced, trace, UNKNOWN } from "../../../scripts/shell/trace.ts";
import { isInside } from "../../../system/paths.ts";

/** One call of git, in the folder that it works in. */
export interface GitCall {
  verb: string;
  operands: string[];
  options: string[];
  folder: string;
}

/** A folder that commands fill from another repository. */
export interface Cloning {
  folder: string;
  urls: string[];
  /** Whether its files are those of a commit that is named in full. A tag can move, as a branch does. */
  isPinned: boolean;
}

const TAKES_A_VALUE = /^(-[Ccbjo]|--(branch|depth|origin|config|filter|jobs|reference|shallow-since))$/;
const COMMIT = /^([\da-f]{40}|[\da-f]{64})$/;
const isRemote = (word: string): boolean => /:\/\/|^[\w.-]+@[\w.-]+:/.test(word) && !word.startsWith("file:");

export function gitCallsOf(commands: Traced[]): GitCall[] {
  return commands
    .filter(({ program }) => program === "git")
    .map(({ args, cwd }) => {
      // A word with several values could be any of them.
      const words = args.map(([first = "", ...others]) => (others.length > 0 ? `${UNKNOWN}/${first}` : first));
      const isOperand = (word: string, at: number): boolean =>
        !/^-|^$/.test(word) && !TAKES_A_VALUE.test(words[at - 1] ?? "");
      const [verb = "", ...operands] = words.filter(isOperand);
      const folder = words.filter((_, at) => words[at - 1] === "-C").reduce(pathFrom, cwd);
      return { verb, operands, options: words.filter((word) => word.startsWith("-")), folder };
    });
}

/** The calls of git that a step leads to, also in the repository's own scripts. */
export function gitCallsBehind(files: RepoFiles, task: Runnable): GitCall[] {
  const calls = tracesOf(files, task).flatMap(({ commands }) => gitCallsOf(commands));
  if (calls.some(({ verb }) => verb === "clone")) return calls;
  // Of a program in another language, only the line is known.
  const lines = follow(files, task).reached.map(({ words }) => lineOf(words));
  return [
    ...calls,
    ...lines.filter((line) => line.startsWith("git clone ")).flatMap((line) => gitCallsOf(trace(line, UNKNOWN, {}))),
  ];
}

/** What these calls, in this order, leave of other repositories. */
export function clonesBy(calls: GitCall[]): Cloning[] {
  const clones: (Cloning & { fetchedACommit?: boolean })[] = [];
  const start = (folder: string, urls: string[] = []): Cloning => {
    const clone = { folder, urls, isPinned: false };
    clones.push(clone);
    return clone;
  };
  for (const { verb, operands, options, folder } of calls) {
    const [first = "", second] = operands;
    const urls = operands.filter(isRemote);
    const namesACommit = operands.some((word) => COMMIT.test(word));
    const here = (): (typeof clones)[number] | undefined => clones.findLast((one) => isInside(folder, one.folder));
    if (verb === "init") start(pathFrom(folder, first));
    if (verb === "clone" && (isRemote(first) || first.startsWith(UNKNOWN)))
      start(pathFrom(folder, second ?? basename(first, ".git")), [first]);
    if (verb === "fetch" && urls.length > 0 && !here()) start(folder);
    const clone = here();
    if (!clone) continue;
    if (/^(fetch|pull|remote|submodule)$/.test(verb)) clone.urls.push(...urls);
    if (verb === "fetch") clone.fetchedACommit = namesACommit;
    if (/^(checkout|switch|reset)$/.test(verb))
      clone.isPinned = namesACommit || (operands.includes("FETCH_HEAD") && clone.fetchedACommit === true);
    if (/^(pull|merge|rebase)$/.test(verb) || options.includes("--remote")) clone.isPinned = false;
  }
  return clones.filter(({ urls }) => urls.length > 0);
}
