import { type DraftJob, freeName, type Task } from "../draft.ts";
import { interfere, isPortable, UNKNOWN } from "./effects.ts";
import { installs, mergeInstalls } from "./installs.ts";
import type { Part, Splitter } from "./parts.ts";
import { shellText } from "./shell-text.ts";

/** What runs as one check. */
export interface Unit extends Part {
  env: Task["env"];
  /** The nearest of those whose leavings it may use. */
  needs: Unit[];
  /** The nearest of those that are not known to leave it anything, and only have to end first. */
  after: Unit[];
  /** All that it needs, directly or not. */
  needed: Set<Unit>;
  /** All that it waits for, directly or not. */
  upstream: Set<Unit>;
  /** Set where what it leaves can be brought back, and something waits for it. */
  outputs?: "auto";
}

/** A task is either a unit itself, or has parts that run in its place. */
export interface Step {
  name: string;
  task: Task;
  units: Unit[];
  isSplit: boolean;
}

export interface ArrangedJob {
  job: DraftJob;
  steps: Step[];
}

const textOf = ({ argv, cwd, env }: Task): string => [...argv, cwd, ...Object.values(env)].join("\n");
const receives = (task: Task): boolean => /\$\{\{ (shared|outputs\.)/.test(textOf(task));
const provides = (task: Task): boolean => task.id !== undefined || textOf(task).includes("${{ shared");
const only = ({ effects }: Part, ...kinds: string[]): boolean => effects.every(({ kind }) => kinds.includes(kind));

/** Whether the one builds something for a package that depends on its own. */
function reaches(from: Part, to: Part): boolean {
  const isUsed = [...(to.package?.uses ?? [])].some(({ folder }) => folder === from.package?.folder);
  return isUsed && !only(from, "reads", "tests");
}

/** Whether two packages' parts could meet only in files that a run can watch, and so need no more than their order. */
function areApart(one: Part, other: Part, sharesServices: boolean): boolean {
  if (!one.package || !other.package || one.package.folder === other.package.folder || sharesServices) return false;
  return ![one.leaves, other.leaves].includes("anything") && !reaches(one, other) && !reaches(other, one);
}

function mustFollow(later: Part, earlier: Part, sharesServices: boolean): boolean {
  if (areApart(earlier, later, sharesServices)) return [earlier.leaves, later.leaves].includes("files");
  return interfere(earlier.effects, later.effects) || reaches(earlier, later) || reaches(later, earlier);
}

function commandOf({ argv, cwd, env }: Pick<Unit, "argv" | "cwd" | "env">): string {
  const text = shellText({ argv }).trim();
  return JSON.stringify([text.replace(/^(npm|pnpm|yarn) run /, "$1 "), cwd, Object.entries(env).sort()]);
}

/** Whether the same command has run already, with nothing since that could change its answer. */
function repeats(unit: Unit, before: Unit[]): boolean {
  const at = before.findLastIndex((other) => commandOf(other) === commandOf(unit));
  const isPackageBuild = (one: Unit): boolean => one.package !== undefined && one.argv.at(-1) === "build";
  const isHarmless = (one: Unit): boolean =>
    only(one, "reads", "tests") || (isPackageBuild(unit) && isPackageBuild(one));
  return at >= 0 && [unit, ...before.slice(at + 1)].every(isHarmless);
}

// `uv run` also installs what is missing.
const mayInstall = ({ script }: Unit): boolean => /\buv run\b/.test(script);

/** An unknown command may read a test's report, and any may read what a test left in a service. */
function feeds(earlier: Unit, later: Unit, sharesServices: boolean): boolean {
  if (areApart(earlier, later, sharesServices)) return false;
  const isReadOn = sharesServices || later.effects.includes(UNKNOWN);
  return mayInstall(earlier) || !only(earlier, "reads", ...(isReadOn ? [] : ["tests"]));
}

/** Those that no other of them waits for. */
function nearest(units: Unit[], waitsFor: (one: Unit, other: Unit) => boolean): Unit[] {
  return units.filter((one) => !units.some((other) => waitsFor(other, one)));
}

const needs = (one: Unit, other: Unit): boolean => one.needed.has(other);

function outputsOf(unit: Unit, all: Unit[]): Unit["outputs"] {
  const mayUse = (other: Unit): boolean => needs(other, unit) || (unit.leaves === "files" && other.upstream.has(unit));
  if (!all.some(mayUse) || mayInstall(unit) || only(unit, "reads", "tests")) return undefined;
  return isPortable(unit.script, unit.effects) ? "auto" : undefined;
}

/** Turns jobs into checks that wait for no more than they must. Jobs come after those that they need. */
export function arrange(jobs: DraftJob[], splitter: Splitter): ArrangedJob[] {
  const arranged = new Map<string, ArrangedJob>();
  const taken: { name: string }[] = [];

  function named(job: DraftJob, wanted: string): string {
    const line = wanted.trim().replace(/\s+/g, " ");
    // Half a word would trouble a spell checker.
    const short = line.length > 60 || line.endsWith("…") ? `${line.slice(0, 58).replace(/ \S*$|…$/, "")} ...` : line;
    const name = freeName(jobs.length > 1 && short.toLowerCase() !== job.name ? `${job.name}: ${short}` : short, taken);
    taken.push({ name });
    return name;
  }

  function providersFor(job: DraftJob): Unit[] {
    const steps = job.needs.flatMap((other) => arrangeJob(other).steps);
    return steps.filter(({ task }) => provides(task)).flatMap(({ units }) => units);
  }

  function arrangeJob(draft: DraftJob): ArrangedJob {
    const job = jobs.find(({ name }) => name === draft.name) ?? draft;
    const known = arranged.get(job.name);
    if (known) return known;
    const providers = providersFor(job);
    const sharesServices = Object.keys(job.services).length > 0;
    const all: Unit[] = [];
    const steps = mergeInstalls(job.tasks).map((task): Step => {
      const parts = installs(task) || receives(task) ? [{ ...task, effects: [UNKNOWN] }] : splitter.split(task);
      const isWhole = parts.length === 1 && parts[0]?.argv === task.argv;
      const name = named(job, task.name);
      const units: Unit[] = [];
      for (const part of parts) {
        const unit: Unit = { ...part, env: task.env, needs: [], after: [], needed: new Set(), upstream: new Set() };
        if (repeats(unit, all)) continue;
        const rivals = all.filter((other) => mustFollow(part, other, sharesServices));
        const givers = receives(task) ? providers : [];
        const feeding = [...rivals.filter((other) => feeds(other, unit, sharesServices)), ...givers];
        unit.needed = new Set(feeding.flatMap((other) => [...other.needed, other]));
        unit.upstream = new Set([...rivals, ...givers].flatMap((other) => [...other.upstream, other]));
        unit.needs = nearest(feeding, needs);
        const last = nearest([...rivals, ...givers], (one, other) => one.upstream.has(other));
        unit.after = last.filter((other) => !needs(unit, other));
        unit.name = isWhole ? name : named(job, part.name);
        units.push(unit);
        all.push(unit);
      }
      return { name, task, units, isSplit: !isWhole || units.length === 0 };
    });
    for (const unit of all) unit.outputs = outputsOf(unit, all);
    arranged.set(job.name, { job, steps });
    return { job, steps };
  }

  return jobs.map(arrangeJob);
}

/** A job goes when another does the same, or begins with the same and goes on. */
export function withoutTwins(jobs: DraftJob[]): DraftJob[] {
  const identities = jobs.map(({ tasks, tools, services, ignore, needs: given }) => {
    const setting = JSON.stringify([tools, services, ignore, given.map(({ name }) => name)]);
    return `${[setting, ...tasks.map(commandOf)].join("\n")}\n`;
  });
  return jobs.filter((job, at) => {
    const own = identities[at] ?? "";
    const isCovered = identities.some((other, index) => (other === own ? index < at : other.startsWith(own)));
    return !isCovered || jobs.some((other) => other.needs.some(({ name }) => name === job.name));
  });
}
