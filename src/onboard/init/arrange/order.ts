import { type DraftJob, freeName, type Task } from "../draft.ts";
import { interfere, UNKNOWN } from "./effects.ts";
import { installs, mergeInstalls } from "./installs.ts";
import type { Part, Splitter } from "./parts.ts";
import { shellText } from "./shell-text.ts";

/** What runs as one check. */
export interface Unit extends Part {
  env: Task["env"];
  needs: Unit[];
  /** All that it waits for, directly or not. */
  upstream: Set<Unit>;
  /** What it takes to bring back what it leaves, where that is known and something waits for it. */
  outputs?: "auto" | [];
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

function mustFollow(later: Part, earlier: Part, sharesServices: boolean): boolean {
  const [a, b] = [earlier.package, later.package];
  if (!a || !b || a.folder === b.folder || sharesServices) return interfere(earlier.effects, later.effects);
  // Between packages, only what one builds reaches those that depend on it.
  const feeds = (from: Part, to: Part): boolean =>
    !only(from, "reads", "tests") &&
    [...(to.package?.uses ?? [])].some(({ folder }) => folder === from.package?.folder);
  return feeds(earlier, later) || feeds(later, earlier);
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

function outputsOf(unit: Unit, all: Unit[]): Unit["outputs"] {
  const waiting = all.filter(({ upstream }) => upstream.has(unit));
  // `uv run` also installs what is missing.
  if (waiting.length === 0 || /\buv run\b/.test(unit.script)) return undefined;
  if (only(unit, "reads")) return [];
  // An unknown command may read a test's report.
  if (only(unit, "reads", "tests")) return waiting.some(({ effects }) => effects.includes(UNKNOWN)) ? undefined : [];
  const builds = /^(npm|pnpm|yarn|bun) (run )?build\b/.test(unit.script.trim()) && !unit.script.includes("${{");
  const portable = unit.effects.every((one) => (one.kind === "builds" ? one.portable : one !== UNKNOWN));
  return builds || portable ? "auto" : undefined;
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
        const unit: Unit = { ...part, env: task.env, needs: [], upstream: new Set() };
        if (repeats(unit, all)) continue;
        const rivals = all.filter((other) => mustFollow(part, other, sharesServices));
        const after = [...rivals, ...(receives(task) ? providers : [])];
        const implied = new Set(after.flatMap(({ upstream }) => [...upstream]));
        unit.needs = after.filter((other) => !implied.has(other));
        unit.upstream = new Set([...implied, ...after]);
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
  const identities = jobs.map(({ tasks, tools, services, ignore, needs }) => {
    const setting = JSON.stringify([tools, services, ignore, needs.map(({ name }) => name)]);
    return `${[setting, ...tasks.map(commandOf)].join("\n")}\n`;
  });
  return jobs.filter((job, at) => {
    const own = identities[at] ?? "";
    const isCovered = identities.some((other, index) => (other === own ? index < at : other.startsWith(own)));
    return !isCovered || jobs.some((other) => other.needs.some(({ name }) => name === job.name));
  });
}
