import { join } from "node:path";
import { commandsIn, programOf, quoted } from "../../../scripts/shell/commands.ts";
import { runsTests } from "../../../scripts/shell/effects.ts";
import { isInstall, onlyReads } from "../../../scripts/shell/kinds.ts";
import type { DraftJob } from "../draft.ts";
import { checksOutTheCommit } from "./actions/checkout.ts";
import { pinnedManager, toolsOfImage } from "./actions/setup.ts";
import { Carrier } from "./carrier.ts";
import type { JobGate, ReadJob } from "./job-gates.ts";
import { containerEngine } from "./machine.ts";
import type { Combination } from "./matrix.ts";
import type { MatrixChoice } from "./nearest.ts";
import type { Reading } from "./reading.ts";
import type { JobReport, Obstacle } from "./report.ts";
import { taskOf, unsetVariables } from "./run-step.ts";
import { actionOf, type Workflow, type WorkflowJob } from "./schema.ts";
import { fillWith, outputsOf, type Scope, type StepOutputs, WORKTREE, withEnv } from "./scope.ts";
import { type JobServices, planService } from "./services.ts";
import { StepReader } from "./steps.ts";
import { fixedInTemp } from "./temp.ts";

/** One combination of a job that has steps, and all that bears on it. */
export interface Instance extends JobGate {
  job: WorkflowJob;
  choice: MatrixChoice;
  scope: Scope;
  needs: ReadJob[];
  defaults: Workflow["defaults"];
  /** The shell that the forge's runner takes when none is named. */
  shell?: string;
  draft: DraftJob;
  report: JobReport;
}

function checkoutPathOf(job: WorkflowJob, scope: Scope): string | undefined {
  const own = job.steps.find((step) => actionOf(step)?.endsWith("/checkout") && checksOutTheCommit(step, scope));
  const path = join(fillWith(own?.with.path ?? ".", scope, () => "checkout").replace(WORKTREE, "."), ".").replace(
    /\/$/,
    "",
  );
  return path === "." ? undefined : path;
}

/** The folder above the checkout plays the workspace, so the checkout must also be there under the workflow's name. */
function linkCheckout(draft: DraftJob, path: string): void {
  const link = `"${WORKTREE}"/../${quoted(path)}`;
  const script = `[ -e ${link} ] || { mkdir -p "$(dirname ${link})" && ln -s "${WORKTREE}" ${link}; }`;
  if (JSON.stringify(draft.tasks).includes(`${WORKTREE}/..`))
    draft.tasks.unshift(taskOf(`Check out as ${path}`, { script, cwd: ".", env: {} }, script));
}

/** A job that gets another's install or build through a cache does that work again here. */
function repeatCachedWork({ job, needs, draft }: Instance, reading: Reading): void {
  const cachesOf = (one: WorkflowJob | undefined): Record<string, string>[] =>
    (one?.steps ?? []).filter((step) => actionOf(step)?.startsWith("actions/cache")).map((step) => step.with);
  const fillsIt = JSON.stringify(job).includes("cache-hit") || job.steps.some((step) => isInstall(step.run ?? ""));
  const restored = cachesOf(job).filter(({ key = "" }) => !fillsIt || /github\.(sha|run_id)/.test(key));
  const source = needs.find((need) =>
    cachesOf(need.written).some(({ path }) => restored.some((cache) => cache.path === path)),
  );
  const [from] = source?.reports.flatMap((report) => report.jobs) ?? [];
  const uploads = reading.artifacts.map(({ upload }) => upload);
  const work = from?.tasks.filter(
    (task) =>
      !uploads.includes(task) &&
      !reading.probes.has(task) &&
      !onlyReads(task.script) &&
      !runsTests(reading.files, task),
  );
  draft.tasks.push(...structuredClone(work ?? []));
  draft.needs.push(...(from?.needs ?? []));
  Object.assign(draft.tools, from?.tools);
}

/** Fills in a job's draft from its steps. */
export function readInstance(
  instance: Instance,
  reading: Reading,
  services: JobServices,
): { outputs: StepOutputs; doubt?: Obstacle; wanted: Combination[] } {
  const { job, choice, draft, report } = instance;
  const { files } = reading;
  const defaults = { ...instance.defaults?.run, ...job.defaults?.run };
  const outer = {
    ...instance.scope,
    steps: new Map(),
    fixedInTemp: fixedInTemp(files, job.steps, defaults["working-directory"]),
    checkoutPath: checkoutPathOf(job, withEnv(instance.scope, job.env)),
  };
  const scope = withEnv(withEnv(outer, job.container?.env ?? {}), job.env);
  for (const obstacle of unsetVariables(Object.keys(job.env), scope)) report.omit(obstacle);

  const image = fillWith(job.container?.image ?? "", scope, () => "");
  if (image) report.differs("service", `it runs on this machine, not in ${image}`);
  Object.assign(draft.tools, toolsOfImage(image));
  const planned = Object.entries(job.services).flatMap(([id, service]) => planService(id, service, scope) ?? []);
  const lacksEngine = planned.length > 0 && !containerEngine(scope.machine);
  const noServices = lacksEngine
    ? `it needs Docker or Podman for ${Object.keys(job.services).join(", ")}`
    : planned.find((one) => typeof one === "string");

  repeatCachedWork(instance, reading);
  const upstream = instance.needs.flatMap((need) => need.upstream);
  const setting = {
    scope,
    shell: defaults.shell ?? instance.shell,
    cwd: defaults["working-directory"],
    upstream,
    hasAlternatives: choice.alternatives.length > 0 || JSON.stringify(job.strategy ?? "").includes("needs."),
    noServices,
    doubt: instance.doubt,
  };
  const started = noServices ? [] : planned.filter((service) => typeof service !== "string");
  const carrier = new Carrier(reading, report, draft, {
    machine: scope.machine,
    images: started.map(({ image }) => image),
  });
  const steps = new StepReader(reading, report, draft, job, choice, carrier);
  steps.read(job.steps, setting, instance.guards);

  for (const one of started) {
    const [name, service] = services.connect(one, draft.tasks, image !== "");
    draft.services[name] = service;
  }
  if (scope.checkoutPath) linkCheckout(draft, scope.checkoutPath);
  // A runner comes with Yarn, and this machine may not.
  const programs = draft.tasks.flatMap((task) => commandsIn(task.script).map(programOf));
  for (const manager of ["pnpm", "yarn"].filter((name) => programs.includes(name)))
    draft.tools[manager] ??= pinnedManager(files)[manager] ?? "*";
  return {
    outputs: outputsOf(job.outputs, carrier.current(scope)),
    doubt: carrier.gaps.release,
    wanted: steps.elsewhere.wanted,
  };
}
