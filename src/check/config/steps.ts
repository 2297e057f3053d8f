import type { RepoFiles } from "../../scripts/repo-files.ts";
import { arrangeSteps, type Piece, type ScriptStep } from "../../scripts/split/order.ts";
import { shellText } from "../../scripts/split/shell-text.ts";
import type { Plan, PlannedCheck } from "./plan.ts";
import { MOST_CHECKS } from "./schema.ts";

function stepOf(check: PlannedCheck, { checks }: Plan): ScriptStep {
  const { name, command = [], cwd = ".", id, job, inputs, variables, services, waitsFor } = check;
  const argv = [...command];
  const after = check.after.flatMap((at) => [...(checks[at]?.waitsFor ?? []), at]);
  return {
    ...{ name, argv, cwd, id, job, inputs },
    script: shellText({ argv }),
    env: Object.assign({}, ...variables),
    settings: JSON.stringify([inputs, check.env, check.ignore, check.timeoutMs]),
    hasServices: services.length > 0,
    fixed: check.maySplit ? undefined : { needs: waitsFor, after },
  };
}

/** How a plan's checks can run, going by the repository's scripts. */
export function piecesOf(files: RepoFiles, plan: Plan, readsScriptVariables: boolean): Piece[] {
  const steps = plan.checks.map((check) => stepOf(check, plan));
  return arrangeSteps(files, steps, { most: MOST_CHECKS, readsScriptVariables });
}
