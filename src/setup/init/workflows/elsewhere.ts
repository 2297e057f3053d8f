import type { RepoFiles } from "../../../scripts/repo-files.ts";
import { commandsIn, lineOf } from "../../../scripts/shell/commands.ts";
import { runsTests } from "../../../scripts/shell/effects.ts";
import { changesPackages, isInstall, isRoutine, onlyPrints, onlyReads } from "../../../scripts/shell/kinds.ts";
import { type Runnable, reach } from "../../../scripts/shell/reach.ts";
import { isPublishingAction, publishingReason } from "../harm/publishing.ts";
import { onlyProvisions } from "../harm/system.ts";
import { isSetUpAction, onlyReports } from "./actions/others.ts";
import type { Combination } from "./matrix.ts";
import { isRunnable, valuesOf } from "./nearest.ts";
import { fillStep, type Setting } from "./run-step.ts";
import { actionOf, type WorkflowStep } from "./schema.ts";
import type { OtherRun } from "./scope.ts";
import { isUnstable } from "./versions.ts";

const ASSERTS = /^[^\S\r\n]*(test |\[|! |grep )|\bexit [1-9]/m;

/** What a step is for: to check the commit, to make ready for other steps, or neither. */
function roleOf(files: RepoFiles, step: WorkflowStep, filled: Runnable): "checks" | "prepares" | undefined {
  const action = actionOf(step);
  const isNamedSetUp = /^(install|set ?up)\b/i.test(step.name ?? "");
  if (action?.startsWith("./")) return isNamedSetUp || isSetUpAction(action) ? "prepares" : "checks";
  if (action) {
    if (onlyReports(action) || /upload-artifact|cache/.test(action)) return undefined;
    if (isSetUpAction(action) && !step.with.run && !step.with.script) return "prepares";
    return isPublishingAction(action) ? undefined : "checks";
  }
  if (runsTests(files, filled) || (ASSERTS.test(filled.script) && commandsIn(filled.script).length === 1))
    return "checks";
  if (onlyPrints(filled.script) || publishingReason(reach(files, filled))) return undefined;
  const commands = commandsIn(filled.script).filter((words) => !changesPackages(lineOf(words)));
  const prepares = onlyProvisions(commands.map((words) => ({ words }))) && !ASSERTS.test(filled.script);
  return prepares || isNamedSetUp ? "prepares" : "checks";
}

/** `borrow` runs it in this job, `doubt` too if the user agrees, `lose` leaves a check out, and `drop` leaves none out. */
export type Fate = "borrow" | "doubt" | "lose" | "drop";

/** Decides about the steps whose condition is false here and true in another of CI's runs of the same job. */
export class Elsewhere {
  /** The combinations that have to run too, each as a job of its own. */
  readonly wanted: Combination[] = [];
  /** The runs that have been made ready in a way that this one has not. */
  private readonly prepared = new Set<OtherRun["origin"]>();

  constructor(
    private readonly files: RepoFiles,
    private readonly alternatives: Combination[],
  ) {}

  /** `later` are the steps that follow it here. */
  fateOf(step: WorkflowStep, setting: Setting, runs: OtherRun[], later: WorkflowStep[]): Fate {
    const { files } = this;
    const { scope } = setting;
    const roleHere = (one: WorkflowStep): ReturnType<typeof roleOf> => roleOf(files, one, fillStep(one, setting));
    const filled = fillStep(step, setting);
    const role = runs.length > 0 ? roleHere(step) : undefined;
    if (runs.some(({ onPush }) => onPush)) {
      if (role && isRoutine(filled.script)) return "borrow";
      return role === "checks" ? "doubt" : "drop";
    }
    if (role === "prepares") for (const { origin } of runs) this.prepared.add(origin);
    if (role !== "checks" || runs.some(({ origin }) => origin && this.wanted.includes(origin))) return "drop";

    const isSameHere = !/\b(matrix|inputs)\./.test(JSON.stringify({ ...step, if: "", name: "" }));
    // A build that other checks follow would change what they look at.
    const disturbs =
      !onlyReads(filled.script) && !runsTests(files, filled) && later.some((one) => roleHere(one) === "checks");
    const isPlain = isRoutine(filled.script) || runsTests(files, filled) || /^(?!\.\/)./.test(step.uses ?? "");
    const fits = isSameHere && isPlain && !disturbs && !isInstall(filled.script);
    const stable = runs.filter(({ origin }) => !valuesOf(origin ?? {}).some(isUnstable));
    if (fits && stable.some(({ origin }) => !this.prepared.has(origin))) return "borrow";
    const own = runs.find(
      ({ origin, platform }) =>
        origin && this.alternatives.includes(origin) && platform === scope.platform && isRunnable(origin, scope),
    );
    if (!own?.origin) return fits && stable.length > 0 ? "borrow" : "lose";
    this.wanted.push(own.origin);
    return "drop";
  }
}
