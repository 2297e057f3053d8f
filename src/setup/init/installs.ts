import type { RepoFiles } from "../../scripts/repo-files.ts";
import { lineOf } from "../../scripts/shell/commands.ts";
import { installsWithPip, isInstall } from "../../scripts/shell/kinds.ts";
import { reach } from "../../scripts/shell/reach.ts";
import { placeholder, type ShellTask } from "../../scripts/shell-task.ts";
import { bash, chainOf, shellText } from "../../scripts/split/shell-text.ts";
import type { DraftJob } from "./draft.ts";

const NEW_ENVIRONMENT = 'python3 -m venv "$VIRTUAL_ENV"';

export function installs({ script }: ShellTask): boolean {
  const rest = script.replace(NEW_ENVIRONMENT, "").trim();
  return rest === "" ? script !== "" : isInstall(rest);
}

/** Whether it installs what a lockfile says, and runs none of the repository's own scripts. */
export function isFrozenInstall(files: RepoFiles, task: ShellTask): boolean {
  const frozen = /^(npm (ci|clean-install)|\S+ .*--(frozen|frozen-lockfile|immutable|locked))( |$)/;
  return installs(task) && reach(files, task).every(({ words, via }) => !via && frozen.test(lineOf(words)));
}

/** Whether it installs into whichever Python environment is active, or counts on a runner's `python`. */
function needsEnvironment(files: RepoFiles, { tasks }: DraftJob): boolean {
  const lines = tasks.flatMap((task) => reach(files, task)).map(({ words }) => words);
  const uvHasItsOwn = lines.some(([program, verb = ""]) => program === "uv" && /^(venv|sync)$/.test(verb));
  return lines.some((words) => {
    if (!installsWithPip(words)) return /^(poetry|pipenv|pdm) (install|sync)\b/.test(words.join(" "));
    return words[0] === "uv" ? !uvHasItsOwn : !words.includes("--user");
  });
}

/** Gives a job a virtualenv in its scratch prefix, so that nothing is installed into one of the user's. */
export function withEnvironment(files: RepoFiles, job: DraftJob): DraftJob {
  const [first] = job.tasks;
  if (!first || job.tasks.some(({ env }) => env.VIRTUAL_ENV) || !needsEnvironment(files, job)) return job;
  const { cwd, env } = installs(first) ? first : { cwd: ".", env: sharedBy(job.tasks.map((task) => task.env)) };
  const create = { name: "Virtualenv", argv: bash(NEW_ENVIRONMENT), script: NEW_ENVIRONMENT, cwd, env };
  const VIRTUAL_ENV = placeholder("prefix");
  return { ...job, tasks: [create, ...job.tasks].map((task) => ({ ...task, env: { VIRTUAL_ENV, ...task.env } })) };
}

/** The entries that all these records have alike. */
export function sharedBy([first = {}, ...rest]: Record<string, string>[]): Record<string, string> {
  return Object.fromEntries(Object.entries(first).filter(([name, value]) => rest.every((one) => one[name] === value)));
}

function merged(tasks: ShellTask[], first: ShellTask): ShellTask {
  // In a subshell, a `cd` ends with its step, and a failed `a && b` stops the script.
  const texts = tasks.map((task) => shellText(task).trimEnd());
  const lines = texts.map((text) =>
    text === NEW_ENVIRONMENT || (chainOf(text) && !text.includes("&&")) ? text : `(\n${text}\n)`,
  );
  const minutes = tasks.map(({ timeoutMinutes }) => timeoutMinutes ?? Number.POSITIVE_INFINITY).reduce((a, b) => a + b);
  return {
    ...first,
    name: "Install",
    argv: bash(lines.join("\n")),
    script: tasks.map(({ script }) => script).join("\n"),
    timeoutMinutes: Number.isFinite(minutes) ? minutes : undefined,
  };
}

/** An install that changes what an earlier one left cannot be reused, so those in a row become one. */
export function mergeInstalls(tasks: ShellTask[]): ShellTask[] {
  const runs: [ShellTask, ...ShellTask[]][] = [];
  for (const task of tasks) {
    const run = runs.at(-1);
    const alike = (other: ShellTask): boolean => other.cwd === task.cwd && Bun.deepEquals(other.env, task.env);
    if (run && [run[0], task].every((one) => installs(one) && !one.id) && alike(run[0])) run.push(task);
    else runs.push([task]);
  }
  return runs.map((run) => (run.length === 1 ? run[0] : merged(run, run[0])));
}
