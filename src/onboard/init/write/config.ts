import type { Service } from "../../../check/api.ts";
import { splitDigest } from "../../../check/config/split.ts";
import { installs, isFrozenInstall, sharedBy } from "../arrange/installs.ts";
import type { ArrangedJob, Step, Unit } from "../arrange/order.ts";
import type { Splitter } from "../arrange/parts.ts";
import { bashText, chainOf, commandLine } from "../arrange/shell-text.ts";
import { cachesOf } from "../caches.ts";
import type { Task } from "../draft.ts";
import { pinsFor } from "../pins.ts";
import type { RepoFiles } from "../repo-files.ts";
import { type Clone, clonesBy, gitCallsBehind } from "../shell/clones.ts";
import { mayRewrite, usesNetwork } from "../shell/effects.ts";
import { onlySetsUp } from "../shell/kinds.ts";

type Texts = Record<string, string>;

export type PartData = {
  name: string;
  needs?: string[];
  after?: string[];
  cwd?: string;
  run?: string[];
  script?: string;
  inputs?: "auto" | "install";
  ignore?: string[];
  outputs?: "auto";
};

export type CheckData = PartData & {
  job?: string;
  id?: string;
  variables?: Texts;
  timeout?: string;
  parts?: PartData[];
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
  tools: Texts;
  variables: Texts;
  ignore?: string[];
  keep?: string[];
  split?: { files: string[]; scripts: string[]; digest: string };
  services: Record<string, Service>;
  jobs: Record<string, JobData>;
  checks: CheckData[];
}

const some = <Item>(items: Item[] | undefined): Item[] | undefined => (items?.length ? items : undefined);
const without = (all: Texts, shared: Texts): Texts =>
  Object.fromEntries(Object.entries(all).filter(([name]) => !Object.hasOwn(shared, name)));

function commandOf({ argv }: Pick<Task, "argv">): Pick<PartData, "run" | "script"> {
  const line = argv.join(" ");
  // A long list would take a line for each word.
  const isLong = JSON.stringify(argv).length + argv.length > 74 && line.length < 110 && commandLine(argv) === line;
  const script = isLong && chainOf(line) && !argv[0]?.includes("=") ? line : bashText(argv);
  return script?.trim() ? { script: script.replace(/^(.*)\n$/, "$1") } : { run: argv };
}

/** An install's key covers those of the steps before it, so with "auto" on one of them it would run for every commit. */
function inputsOf(files: RepoFiles, task: Task, beforeInstall: boolean): PartData["inputs"] {
  if (usesNetwork(files, task)) return undefined;
  return installs(task) || (beforeInstall && onlySetsUp(task.script)) ? "install" : "auto";
}

function leavesFilesAlone(files: RepoFiles, { task, units }: Step): boolean {
  const effects = units.flatMap((unit) => unit.effects);
  const isKnown = isFrozenInstall(files, task) || effects.every(({ kind }) => kind === "reads" || kind === "tests");
  const mayRelock = /\bcargo (?!fmt)(?!.*--(locked|frozen))/.test(task.script);
  return isKnown && !mayRelock && !mayRewrite(files, task);
}

/** The checks that work with what a branch or a tag of another repository holds today. No key shows that it has moved. */
function behindMovingRefs(files: RepoFiles, jobs: ArrangedJob[]): Set<Unit> {
  const units = jobs.flatMap(({ steps }) => steps.flatMap((step) => step.units));
  const calls = new Map(units.map((unit) => [unit, gitCallsBehind(files, unit)]));
  const clonesFor = (unit: Unit): Clone[] => clonesBy([...unit.needed, unit].flatMap((one) => calls.get(one) ?? []));
  return new Set(units.filter((unit) => clonesFor(unit).some(({ isPinned }) => !isPinned)));
}

function checkOf(files: RepoFiles, steps: Step[], at: number, shared: Texts, moving: Set<Unit>): CheckData {
  const { name, task, units, isSplit } = steps[at] as Step;
  const beforeInstall = steps.slice(at).some((step) => step.units.some(installs));
  const needsOf = (unit: Unit | undefined): string[] => unit?.needs.map((other) => other.name) ?? [];
  const afterOf = (unit: Unit | undefined): string[] | undefined => some(unit?.after.map((other) => other.name));
  const alwaysRuns = units.some((unit) => moving.has(unit));
  const [inputs, needs] = [alwaysRuns ? undefined : inputsOf(files, task, beforeInstall), needsOf(units[0])];
  const parts = units.map((unit): PartData => {
    const own = alwaysRuns ? undefined : inputsOf(files, unit, beforeInstall);
    return {
      name: unit.name,
      needs: Bun.deepEquals(needsOf(unit), needs) ? undefined : needsOf(unit),
      after: afterOf(unit),
      cwd: unit.cwd === task.cwd ? undefined : unit.cwd,
      ...commandOf(unit),
      inputs: own === inputs ? undefined : own,
      ignore: (own ?? inputs) === "auto" ? some(unit.ignore) : undefined,
      outputs: own === "auto" ? unit.outputs : undefined,
    };
  });
  return {
    name,
    job: undefined,
    id: task.id,
    needs: at === 0 && !isSplit ? some(needs) : needs,
    after: isSplit ? undefined : afterOf(units[0]),
    cwd: task.cwd === "." ? undefined : task.cwd,
    variables: without(task.env, shared),
    ...commandOf(task),
    inputs,
    outputs: isSplit ? undefined : parts[0]?.outputs,
    timeout: task.timeoutMinutes ? `${task.timeoutMinutes}m` : undefined,
    parts: isSplit ? parts : undefined,
  };
}

/** Names a job's services in the config, where another job's may have the same name and differ. */
function addServices({ job, steps }: ArrangedJob, all: Record<string, Service>): string[] {
  return Object.entries(job.services).map(([wanted, service]) => {
    const name = !all[wanted] || Bun.deepEquals(all[wanted], service) ? wanted : `${wanted}-${job.name}`.slice(0, 80);
    all[name] = service;
    const renamed = (text: string): string => text.replaceAll(`\${{ ports.${wanted} }}`, () => `\${{ ports.${name} }}`);
    for (const one of steps.flatMap(({ task, units }) => [task, ...units])) {
      one.argv = one.argv.map(renamed);
      one.env = Object.fromEntries(Object.entries(one.env).map(([variable, value]) => [variable, renamed(value)]));
    }
    return name;
  });
}

/** Records what the order was worked out from, where it is not simply CI's. */
function splitOf(files: RepoFiles, splitter: Splitter, jobs: ArrangedJob[], checks: CheckData[]): ConfigData["split"] {
  const inOrder = ({ steps }: ArrangedJob): boolean =>
    steps.flatMap(({ units }) => units).every((unit, at, all) => all.slice(0, at).every((one) => unit.needed.has(one)));
  const assumes = splitter.sources.size > 0 && (!jobs.every(inOrder) || checks.some(({ outputs }) => outputs));
  if (!assumes && !checks.some(({ parts }) => parts)) return undefined;
  const sources = [...splitter.sources];
  const globs = sources.filter((path) => !sources.some((glob) => glob !== path && new Bun.Glob(glob).match(path)));
  const split = { files: globs.sort(), scripts: [...splitter.scripts].sort() };
  const matchers = globs.map((glob) => new Bun.Glob(glob));
  const paths = files.paths.filter((path) => matchers.some((glob) => glob.match(path)));
  return {
    ...split,
    digest: splitDigest(checks, split.scripts, new Map(paths.map((path) => [path, files.text(path)]))),
  };
}

/** `fromCi` names the jobs that came from a workflow. What all jobs or all of a job's checks share is said once. */
export function configOf(
  files: RepoFiles,
  arranged: ArrangedJob[],
  splitter: Splitter,
  fromCi: Set<string>,
): ConfigData {
  const services: Record<string, Service> = {};
  const hasJobs = fromCi.size > 0 || arranged.length > 1;
  const moving = behindMovingRefs(files, arranged);
  const jobs = arranged.map((one) => {
    const { job, steps } = one;
    const named = addServices(one, services);
    const tasks = steps.map(({ task }) => task);
    // What an earlier step set is known only to the checks after it.
    const settled = Object.entries(sharedBy(tasks.map(({ env }) => env))).filter(
      ([, value]) => !/\{\{ (env|outputs)\./.test(value),
    );
    const variables = Object.fromEntries(settled);
    const data: JobData = {
      rewrites: fromCi.has(job.name) && !steps.every((step) => leavesFilesAlone(files, step)) ? true : undefined,
      keep: some([...new Set([...job.keep, ...cachesOf(files, tasks)])]),
      services: some(named),
      tools: { ...pinsFor(files, tasks), ...job.tools },
      variables,
      ignore: some(job.ignore),
    };
    const checks = steps.map((_, at) => checkOf(files, steps, at, variables, moving));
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
    tools,
    variables: scratch ? variables : { CI: "true", ...variables },
    ignore,
    keep,
    split: splitOf(files, splitter, arranged, checks),
    services,
    jobs: hasJobs ? Object.fromEntries(jobs.map(({ name, data }) => [name, own(data)])) : {},
    checks,
  };
}
