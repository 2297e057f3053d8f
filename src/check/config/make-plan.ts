import { CONFIG_DEFAULTS } from "../../config/defaults.ts";
import { DEFAULT_CONTEXT } from "../../config/names.ts";
import { meantBy } from "../../config/schema.ts";
import { resolveNeeds, withMayUse } from "./graph.ts";
import { KeyError, type Plan, type PlannedCheck, type PlannedJob } from "./plan.ts";
import type { ValidConfig } from "./schema.ts";

type ValidCheck = ValidConfig["checks"][number];

const FOR_COMMANDS = ["job", "cwd", "variables", "services"] as const;
const KEEP_WHOLE = ["needs", "after", "outputs", "services", "skip", "key"] as const;

function mistakeIn(check: ValidCheck, config: ValidConfig): [key: string, problem: string] | undefined {
  if (check.run === undefined && check.script === undefined) return ["run", "is required, unless there is a script"];
  if (check.run !== undefined && check.script !== undefined) return ["script", "expected run or script, not both"];
  const misplaced = typeof check.run === "function" && FOR_COMMANDS.find((key) => check[key] !== undefined);
  if (misplaced) return [misplaced, "expected it only beside a command or a script"];
  if (check.job && (check.skip || check.key)) return ["job", "expected no skip or key function in a job"];
  if (check.ignore && check.inputs !== "auto") return ["ignore", 'expected it only beside inputs = "auto"'];
  const problem = unknownAmong(check.job ? [check.job] : [], config.jobs, "job");
  if (problem) return ["job", problem];
  const unknown = unknownAmong(check.services, config.services, "service");
  return unknown ? ["services", unknown] : undefined;
}

function unknownAmong(names: string[] = [], known: object = {}, noun: string): string | undefined {
  const name = names.find((one) => !Object.hasOwn(known, one));
  if (name === undefined) return undefined;
  const meant = meantBy(name, Object.keys(known));
  return `no ${noun} is named "${name}"; ${meant ? `did you mean "${meant}"?` : `expected one under ${noun}s`}`;
}

function planCheck(
  check: ValidCheck,
  config: ValidConfig,
): Omit<PlannedCheck, "index" | "written" | "requires" | "waitsFor" | "after" | "mayUse" | "runsOn"> {
  const job = check.job ? config.jobs?.[check.job] : undefined;
  const run = check.run ?? ["bash", "-e", "-c", check.script ?? ""];
  return {
    name: check.name,
    definition: typeof run === "function" ? String(run) : JSON.stringify(run),
    command: typeof run === "function" ? undefined : run,
    job: check.job ?? "",
    id: check.id,
    cwd: check.cwd,
    variables: [config.variables ?? {}, job?.variables ?? {}, check.variables ?? {}],
    services: [...new Set([...(job?.services ?? []), ...(check.services ?? [])])],
    timeoutMs: check.timeout,
    inputs: check.inputs,
    ignore: [config, job, check].flatMap((level) => level?.ignore ?? []),
    outputs: check.outputs ?? (check.inputs === "install" ? "auto" : undefined),
    env: check.env ?? [],
    hasSkip: check.skip !== undefined,
    hasKey: check.key !== undefined,
    maySplit: typeof run !== "function" && KEEP_WHOLE.every((key) => check[key] === undefined),
  };
}

function planJob(name: string, config: ValidConfig): PlannedJob {
  const job = config.jobs?.[name];
  return {
    name,
    rewrites: job?.rewrites ?? CONFIG_DEFAULTS.jobs.rewrites,
    keep: [...(config.worktree?.keep ?? []), ...(job?.keep ?? [])],
    tools: { ...config.tools, ...job?.tools },
  };
}

/** A config as plain data, with all that each check inherits filled in. */
export function makePlan(config: ValidConfig, file: string, loadedFiles: string[] = []): Plan {
  for (const [name, job] of Object.entries(config.jobs ?? {})) {
    const problem = unknownAmong(job.services, config.services, "service");
    if (problem) throw new KeyError(file, [{ path: ["jobs", name, "services"], message: problem }]);
  }
  for (const [index, check] of config.checks.entries()) {
    const [key, message] = mistakeIn(check, config) ?? [];
    if (key && message) throw new KeyError(file, [{ path: ["checks", index, key], message }]);
  }
  const labelled = config.checks.map((check) => ({
    ...check,
    runsOn: [...(config.jobs?.[check.job ?? ""]?.runs_on ?? []), ...(check.runs_on ?? [])],
  }));
  const edges = resolveNeeds(labelled, file);
  const checks = edges.map((edge, index) => ({
    index,
    written: index,
    ...planCheck(config.checks[index] as ValidCheck, config),
    ...edge,
  }));
  const services = Object.entries(config.services ?? {});
  return {
    context: config.context ?? DEFAULT_CONTEXT,
    report: config.report ?? CONFIG_DEFAULTS.report,
    scratch: config.scratch ?? CONFIG_DEFAULTS.scratch,
    split: config.split ?? CONFIG_DEFAULTS.split,
    jobs: [...new Set(["", ...checks.map(({ job }) => job)])].map((name) => planJob(name, config)),
    services: Object.fromEntries(
      services.map(([name, { timeout, ...rest }]) => [name, { ...rest, timeoutMs: timeout }]),
    ),
    policy: { review: config.review, babysit: config.babysit, merge: config.merge, commit: config.commit },
    hasSetup: Boolean(config.setup?.length),
    checks: withMayUse(checks),
    loadedFiles,
  };
}
