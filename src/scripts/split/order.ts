// Turns checks that run one after another into checks that wait for no more than they must.

import type { RepoFiles } from "../repo-files.ts";
import { mayEditScripts, usesNetwork } from "../shell/effects.ts";
import { isInstall } from "../shell/kinds.ts";
import { type ShellTask, unusedName } from "../shell-task.ts";
import { interfere, isPortable, leaveSomethingFor, UNKNOWN_EFFECT } from "./effects.ts";
import { type Part, type SplitOptions, Splitter } from "./parts.ts";
import { shellText } from "./shell-text.ts";

/** A check as its config has it. */
export interface ScriptStep extends ShellTask {
  job: string;
  inputs?: "auto" | "install" | string[];
  /** All else that the config says of it. A command stands in for another only where that is the same. */
  settings: string;
  hasServices: boolean;
  /** It, or an earlier step of its job, may edit the scripts, which are then no longer the commit's. */
  isAfterEdit?: boolean;
  /** Set where it stays as it is: the steps that it needs, directly or not, and those that only have to end first. */
  fixed?: { needs: number[]; after: number[] };
}

/** What runs as one check: a whole step, or a part of one. */
export interface Piece {
  step: number;
  /** Nothing for a whole step. */
  part?: Pick<Part, "name" | "argv" | "cwd" | "ignore" | "preparesLater"> &
    Pick<ScriptStep, "inputs"> & { inScript?: string };
  /** Places among the pieces. */
  needs: number[];
  after: number[];
  /** Set where what it leaves can be brought back, and something waits for it. */
  outputs?: "auto";
}

interface Unit extends Part, Pick<ScriptStep, "env" | "inputs" | "settings"> {
  step: number;
  isWhole: boolean;
  /** The nearest of those whose leavings it may use. */
  needs: Unit[];
  /** The nearest of those that are not known to leave it anything, and only have to end first. */
  after: Unit[];
  /** All that it needs, directly or not. */
  needed: Set<Unit>;
  /** All that it waits for, directly or not. */
  upstream: Set<Unit>;
}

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

export function commandOf({ argv, cwd, env }: Pick<ShellTask, "argv" | "cwd" | "env">): string {
  const text = shellText({ argv }).trim();
  return JSON.stringify([text.replace(/^(npm|pnpm|yarn) run /, "$1 "), cwd, Object.entries(env).sort()]);
}

/** The same command, if it has run already with nothing since that could change its answer. */
function earlierRunOf(unit: Unit, before: Unit[]): Unit | undefined {
  const isSame = (other: Unit): boolean => commandOf(other) === commandOf(unit) && other.settings === unit.settings;
  const at = before.findLastIndex(isSame);
  const isPackageBuild = (one: Unit): boolean => one.package !== undefined && one.argv.at(-1) === "build";
  const isHarmless = (one: Unit): boolean =>
    only(one, "reads", "tests") || (isPackageBuild(unit) && isPackageBuild(one));
  return at >= 0 && [unit, ...before.slice(at)].every(isHarmless) ? before[at] : undefined;
}

// `uv run` also installs what is missing.
const mayInstall = ({ script }: Unit): boolean => /\buv run\b/.test(script);

/** An unknown command may read a test's report, and any may read what a test left in a service. */
function feeds(earlier: Unit, later: Unit, sharesServices: boolean): boolean {
  if (areApart(earlier, later, sharesServices)) return false;
  const isReadOn = sharesServices || later.effects.includes(UNKNOWN_EFFECT);
  if (leaveSomethingFor(earlier.effects, later.effects)) return true;
  return mayInstall(earlier) || !only(earlier, "reads", ...(isReadOn ? [] : ["tests"]));
}

/** Those that no other of them waits for. */
function nearest(units: Unit[], waitsFor: (one: Unit, other: Unit) => boolean): Unit[] {
  return units.filter((one) => !units.some((other) => waitsFor(other, one)));
}

const needs = (one: Unit, other: Unit): boolean => one.needed.has(other);

function link(unit: Unit, rivals: Unit[], feeding: Unit[]): void {
  unit.needed = new Set(feeding.flatMap((other) => [...other.needed, other]));
  unit.upstream = new Set(rivals.flatMap((other) => [...other.upstream, other]));
  unit.needs = nearest(feeding, needs);
  const last = nearest(rivals, (one, other) => one.upstream.has(other));
  unit.after = last.filter((other) => !needs(unit, other));
}

function canBePutBack(unit: Unit, all: Unit[]): boolean {
  const mayUse = (other: Unit): boolean => needs(other, unit) || (unit.leaves === "files" && other.upstream.has(unit));
  if (unit.inputs !== "auto" || !all.some(mayUse) || mayInstall(unit) || only(unit, "reads", "tests")) return false;
  return isPortable(unit.script, unit.effects);
}

function partsOf(step: ScriptStep, splitter: Splitter): Part[] {
  if (step.fixed || step.isAfterEdit) return [{ ...step, effects: [UNKNOWN_EFFECT] }];
  return (step.inputs === "install" && splitter.installThenBuild(step)) || splitter.split(step);
}

function unitsOf(files: RepoFiles, splitter: Splitter, step: ScriptStep, at: number): Unit[] {
  const parts = partsOf(step, splitter);
  const isWhole = parts.length === 1 && parts[0]?.argv === step.argv;
  const inputsOf = (part: Part): ScriptStep["inputs"] => {
    if (isWhole || step.inputs !== "auto") return step.inputs;
    if (usesNetwork(files, { ...part, env: step.env })) return undefined;
    return isInstall(part.script) ? "install" : "auto";
  };
  return parts.map((part) => ({
    ...part,
    env: step.env,
    settings: step.settings,
    inputs: inputsOf(part),
    step: at,
    isWhole,
    needs: [],
    after: [],
    needed: new Set(),
    upstream: new Set(),
  }));
}

/** A check's name in a config with these jobs and checks. */
export function checkName(wanted: string, job: string | undefined, taken: readonly string[]): string {
  const line = wanted.trim().replace(/\s+/g, " ");
  // Half a word would trouble a spell checker.
  const short = line.length > 60 || line.endsWith("…") ? `${line.slice(0, 58).replace(/ \S*$|…$/, "")} ...` : line;
  return unusedName(job && short.toLowerCase() !== job ? `${job}: ${short}` : short, taken);
}

function arrange(files: RepoFiles, steps: ScriptStep[], splitter: Splitter): Piece[] {
  const all: Unit[] = [];
  /** By step. One that repeats an earlier command has the unit of that one. */
  const standing: Unit[][] = [];
  const unitsAt = (places: number[]): Unit[] => [...new Set(places.flatMap((at) => standing[at] ?? []))];
  for (const [at, step] of steps.entries()) {
    const sharesServices = steps.some(({ job, hasServices }) => job === step.job && hasServices);
    standing[at] = unitsOf(files, splitter, step, at).map((unit) => {
      const before = all.filter((other) => steps[other.step]?.job === step.job);
      const earlier = earlierRunOf(unit, before);
      if (earlier) return earlier;
      const { fixed } = step;
      const rivals = fixed ? unitsAt(fixed.needs) : before.filter((other) => mustFollow(unit, other, sharesServices));
      link(unit, rivals, fixed ? rivals : rivals.filter((other) => feeds(other, unit, sharesServices)));
      all.push(unit);
      return unit;
    });
  }

  const names = steps.map(({ name }) => name);
  const hasJobs = steps.some(({ job }) => job !== steps[0]?.job);
  const placesOf = (units: Unit[]): number[] => units.map((unit) => all.indexOf(unit));
  return all.map((unit): Piece => {
    const { step, argv, cwd, ignore, inputs, preparesLater } = unit;
    const { fixed, job } = steps[step] as ScriptStep;
    // It may name a later step, whose units are known only now.
    if (fixed) return { step, needs: placesOf(unitsAt(fixed.needs)), after: placesOf(unitsAt(fixed.after)) };
    const outputs = canBePutBack(unit, all) ? "auto" : undefined;
    const piece: Piece = { step, needs: placesOf(unit.needs), after: placesOf(unit.after), outputs };
    if (unit.isWhole) return piece;
    const name = preparesLater ? unit.name : checkName(unit.name, hasJobs ? job : undefined, names);
    names.push(name);
    return {
      ...piece,
      part: {
        name,
        argv,
        cwd,
        inputs,
        preparesLater,
        inScript: unit.isLifted ? unit.script : undefined,
        ignore: inputs === "auto" ? ignore : undefined,
      },
    };
  });
}

/** The finest arrangement that has at most `most` pieces, which the steps themselves do not exceed. */
export function arrangeSteps(
  files: RepoFiles,
  given: ScriptStep[],
  { most, readsScriptVariables }: Pick<SplitOptions, "readsScriptVariables"> & { most: number },
): Piece[] {
  const edited = new Set<string>();
  const steps = given.map((step) => {
    if (mayEditScripts(files, step)) edited.add(step.job);
    return { ...step, isAfterEdit: edited.has(step.job) };
  });
  const at = (depth: SplitOptions["depth"]): Splitter => new Splitter(files, { readsScriptVariables, depth });
  const fits = (splitter: Splitter): boolean =>
    steps.reduce((count, step) => count + partsOf(step, splitter).length, 0) <= most;
  return arrange(files, steps, [at("packages"), at("scripts")].find(fits) ?? at("none"));
}
