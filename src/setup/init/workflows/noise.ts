import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { anyOf, lineOf } from "../../../scripts/shell/commands.ts";
import { runsTests } from "../../../scripts/shell/effects.ts";
import { reach } from "../../../scripts/shell/reach.ts";
import { traceStep } from "../../../scripts/shell/trace.ts";
import type { ShellTask } from "../../../scripts/shell-task.ts";
import type { DraftJob } from "../draft.ts";

// Another program's version may be the first run of what the job has built, and `ls FILE` asks whether it is there.
const TOOLCHAIN =
  "node|npm|npx|pnpm|yarn|bun|deno|python[\\d.]*|pip3?|uv|poetry|go|rustc|cargo|rustup|java|javac|mvn|gradle|ruby|gem|bundle|php|composer|swift|gcc|g\\+\\+|cc|clang|clang\\+\\+|cmake|make|ninja|git|bash";
const SHOWS = anyOf(
  /echo|printf|set|true|uname|nproc|lscpu|df|free|whoami|(pwd|printenv|date|hostname|locale)$|ls( -\w+)*( \.)?$/,
  new RegExp(`(${TOOLCHAIN})( (--?version|-[vV]+))+( --verbose)?$`),
  /(go (env|version)|rustup (show|default|toolchain list)|pip3? (list|freeze)|(npm|pnpm|yarn) config (list|ls))$/,
);
const HANDS_ON_OR_FAILS = /::(set-|add-path)|\$\{\w+:?\?|(^|\s)! /;
const TO_NOWHERE = />>?\s*("?\$\{?\w+_STEP_SUMMARY\}?"?|\/dev\/null)|>&[12]/g;
const IDENTITY = /^git config (--global |--local )?user\.(name|email) /;
const NEEDS_IDENTITY =
  /^git (-\S+ \S+ )*(commit|tag|merge|rebase|cherry-pick|am|stash|pull)\b|^(npm|pnpm|yarn|lerna) version\b/;

const linesOf = (task: ShellTask): string[] =>
  traceStep(task).flatMap(({ file, args }) => (file ? [[file, ...args.flat()].join(" ")] : []));

function onlyShows(task: ShellTask): boolean {
  const writes = traceStep({ ...task, script: task.script.replace(TO_NOWHERE, "") }).some(
    ({ outputs }) => outputs.length > 0,
  );
  const lines = linesOf(task);
  return lines.length > 0 && lines.every((line) => SHOWS.test(line)) && !writes && !HANDS_ON_OR_FAILS.test(task.script);
}

/** Drops the steps that fill a runner's log and decide nothing, and a name for commits where nothing may commit. */
export function dropNoise(files: RepoFiles, job: DraftJob): void {
  const mayCommit = (task: ShellTask): boolean =>
    runsTests(files, task) || reach(files, task).some(({ words }) => NEEDS_IDENTITY.test(lineOf(words)));
  const onlyNames = (task: ShellTask): boolean =>
    linesOf(task).length > 0 && linesOf(task).every((line) => IDENTITY.test(line));
  const isNoise = (task: ShellTask): boolean => onlyShows(task) || (onlyNames(task) && !job.tasks.some(mayCommit));
  job.tasks = job.tasks.filter((task) => task.id !== undefined || !isNoise(task));
}
