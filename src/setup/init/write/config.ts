import type { Service } from "../../../config/api.ts";
import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { mayRewrite, usesNetwork } from "../../../scripts/shell/effects.ts";
import { isInstall, onlySetsUp } from "../../../scripts/shell/kinds.ts";
import { provides, receives, type ShellTask } from "../../../scripts/shell-task.ts";
import { checkName } from "../../../scripts/split/order.ts";
import { Splitter } from "../../../scripts/split/parts.ts";
import { bashText, chainOf, commandLine } from "../../../scripts/split/shell-text.ts";
import { cachesOf } from "../caches.ts";
import type { DraftJob } from "../draft.ts";
import { clonesBy, gitCallsBehind } from "../harm/clones.ts";
import { installs, isFrozenInstall, mergeInstalls, sharedBy } from "../installs.ts";
import { pinsFor } from "../pins.ts";

type Texts = Record<string, string>;

export type CheckData = {
  name: string;
  job?: string;
  id?: string;
  needs?: string[];
  cwd?: string;
  variables?: Texts;
  run?: string[];
  script?: string;
  inputs?: "auto" | "install";
  timeout?: string;
};

export type JobData = {
  rewrites?: true;
  keep?: string[];
  services?: string[];
  tools: Texts;
  variables: Texts;
  ignore?: string[];
};

/** A `drover.toml`, as data. */
export interface ConfigData {
  scratch?: true;
  split?: true;
  tools: Texts;
  variables: Texts;
  ignore?: string[];
  keep?: string[];
  services: Record<string, Service>;
  jobs: Record<string, JobData>;
  checks: CheckData[];
}

const some = <Item>(items: Item[] | undefined): Item[] | undefined => (items?.length ? items : undefined);
const without = (all: Texts, shared: Texts): Texts =>
  Object.fromEntries(Object.entries(all).filter(([name]) => !Object.hasOwn(shared, name)));

function commandOf({ argv }: Pick<ShellTask, "argv">): Pick<CheckData, "run" | "script"> {
  const line = argv.join(" ");
  // A long list would take a line for each word.
  const isLong = JSON.stringify(argv).length + argv.length > 74 && line.length < 110 && commandLine(argv) === line;
  const script = isLong && chainOf(line) && !argv[0]?.includes("=") ? line : bashText(argv);
  return script?.trim() ? { script: script.replace(/^(.*)\n$/, "$1") } : { run: argv };
}

/** An install's key covers those of the steps before it, so with "auto" on one of them it would run for every commit. */
function inputsOf(files: RepoFiles, task: ShellTask, beforeInstall: boolean): CheckData["inputs"] {
  if (usesNetwork(files, task)) return undefined;
  return installs(task) || (beforeInstall && onlySetsUp(task.script)) ? "install" : "auto";
}

function leavesFilesAlone(files: RepoFiles, task: ShellTask): boolean {
  const parts = new Splitter(files, { readsScriptVariables: false, depth: "packages" }).split(task);
  const effects = parts.flatMap((part) => part.effects);
  const isKnown = isFrozenInstall(files, task) || effects.every(({ kind }) => kind === "reads" || kind === "tests");
  const mayRelock = /\bcargo (?!fmt)(?!.*--(locked|frozen))/.test(task.script);
  return isKnown && !mayRelock && !mayRewrite(files, task);
}

/** Each job with its tasks as they become checks, under names that no other has. */
function withCheckNames(jobs: DraftJob[]): DraftJob[] {
  const taken: string[] = [];
  return jobs.map((job) => {
    const tasks = mergeInstalls(job.tasks).map((task) => {
      const name = checkName(task.name, jobs.length > 1 ? job.name : undefined, taken);
      taken.push(name);
      return { ...task, name };
    });
    return { ...job, tasks };
  });
}

function giversOf({ needs }: DraftJob, jobs: DraftJob[]): DraftJob[] {
  return jobs.filter((job) => needs.some(({ name }) => name === job.name));
}

/** A check waits for those before it in its job anyway, so only one that uses another job's work has `needs`. */
function needsOf(job: DraftJob, at: number, jobs: DraftJob[]): string[] | undefined {
  const { tasks } = job;
  const providers = giversOf(job, jobs).flatMap((giver) => giver.tasks.findLast(provides) ?? []);
  if (providers.length === 0 || !receives(tasks[at] as ShellTask)) return undefined;
  return [...tasks.slice(Math.max(0, at - 1), at), ...providers].map(({ name }) => name);
}

/** Whether it works with what a branch or a tag of another repository holds today. No key shows that it has moved. */
function isBehindMovingRef(files: RepoFiles, job: DraftJob, at: number, jobs: DraftJob[]): boolean {
  const own = job.tasks.slice(0, at + 1);
  const givers = own.some(receives) ? giversOf(job, jobs) : [];
  return (
    clonesBy(own.flatMap((task) => gitCallsBehind(files, task))).some(({ isPinned }) => !isPinned) ||
    givers.some((giver) => isBehindMovingRef(files, giver, giver.tasks.length - 1, jobs))
  );
}

function checkOf(files: RepoFiles, job: DraftJob, at: number, jobs: DraftJob[], shared: Texts): CheckData {
  const task = job.tasks[at] as ShellTask;
  const holdsInstall = (one: ShellTask): boolean =>
    installs(one) || (chainOf(one.script) ?? []).some(({ text }) => isInstall(text));
  return {
    name: task.name,
    job: undefined,
    id: task.id,
    needs: needsOf(job, at, jobs),
    cwd: task.cwd === "." ? undefined : task.cwd,
    variables: without(task.env, shared),
    ...commandOf(task),
    inputs: isBehindMovingRef(files, job, at, jobs)
      ? undefined
      : inputsOf(files, task, job.tasks.slice(at).some(holdsInstall)),
    timeout: task.timeoutMinutes ? `${task.timeoutMinutes}m` : undefined,
  };
}

/** Names a job's services in the config, where another job's may have the same name and differ. */
function addServices(job: DraftJob, all: Record<string, Service>): string[] {
  return Object.entries(job.services).map(([wanted, service]) => {
    const name = !all[wanted] || Bun.deepEquals(all[wanted], service) ? wanted : `${wanted}-${job.name}`.slice(0, 80);
    all[name] = service;
    const renamed = (text: string): string => text.replaceAll(`\${{ ports.${wanted} }}`, () => `\${{ ports.${name} }}`);
    for (const task of job.tasks) {
      task.argv = task.argv.map(renamed);
      task.env = Object.fromEntries(Object.entries(task.env).map(([variable, value]) => [variable, renamed(value)]));
    }
    return name;
  });
}

/** `fromCi` names the jobs that came from a workflow. What all jobs or all of a job's checks share is said once. */
export function configOf(files: RepoFiles, drafts: DraftJob[], fromCi: Set<string>): ConfigData {
  const services: Record<string, Service> = {};
  const hasJobs = fromCi.size > 0 || drafts.length > 1;
  const jobs = withCheckNames(drafts).map((job, _, all) => {
    const { tasks } = job;
    const named = addServices(job, services);
    // What an earlier step set is known only to the checks after it.
    const settled = Object.entries(sharedBy(tasks.map(({ env }) => env))).filter(
      ([, value]) => !/\{\{ (env|outputs)\./.test(value),
    );
    const variables = Object.fromEntries(settled);
    const data: JobData = {
      rewrites: fromCi.has(job.name) && !tasks.every((task) => leavesFilesAlone(files, task)) ? true : undefined,
      keep: some([...new Set([...job.keep, ...cachesOf(files, tasks)])]),
      services: some(named),
      tools: { ...pinsFor(files, tasks), ...job.tools },
      variables,
      ignore: some(job.ignore),
    };
    const checks = tasks.map((_, at) => checkOf(files, job, at, all, variables));
    return { name: job.name, data, checks: checks.map((check) => ({ ...check, job: hasJobs ? job.name : undefined })) };
  });

  const all = jobs.map(({ data }) => data);
  const checks = jobs.flatMap((job) => job.checks);
  const tools = sharedBy(all.map((job) => job.tools));
  const common = Object.entries(sharedBy(all.map((job) => job.variables)));
  const variables = Object.fromEntries(common.filter(([, value]) => !value.includes("{{ ports.")));
  const alike = (list: "ignore" | "keep"): string[] | undefined =>
    all.every((job) => Bun.deepEquals(job[list], all[0]?.[list])) ? all[0]?.[list] : undefined;
  const [ignore, keep] = [alike("ignore"), hasJobs ? undefined : alike("keep")];
  const own = (job: JobData): JobData => ({
    ...job,
    tools: without(job.tools, tools),
    variables: without(job.variables, variables),
    ignore: ignore ? undefined : job.ignore,
  });
  const scratch = fromCi.size > 0 || all.some((job) => job.variables.VIRTUAL_ENV);
  return {
    scratch: scratch || undefined,
    split: true,
    tools,
    variables: scratch ? variables : { CI: "true", ...variables },
    ignore,
    keep,
    services,
    jobs: hasJobs ? Object.fromEntries(jobs.map(({ name, data }) => [name, own(data)])) : {},
    checks,
  };
}
