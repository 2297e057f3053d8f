// Knows a job that only sums up others, such as "all-green", by its doing no work of its own.

import type { JobDefinition } from "../../forge/progress.ts";
import { anyPattern } from "./lines.ts";
import type { Log } from "./steps.ts";

const DOES_NO_WORK = /^Run (?:echo |step-security\/harden-runner@)/;

/** The runner has put the other jobs' results into the step's script or its settings. */
const holdsResult: (line: string) => boolean = anyPattern(
  /\b(?:failure|cancelled)["']? +[!=]=? +["']?(?:success|failure|cancelled|skipped)\b/,
  /"result": *"(?:failure|cancelled)"/,
  /^\s+[\w-]+: (?:(?:success|skipped)[ ,]+)*(?:failure|cancelled)(?:[ ,]+(?:success|skipped|failure|cancelled))*$/,
);

/** A script's commands, apart from those that only print. */
function workIn(script: string[]): string {
  const commands = script.flatMap((line) => line.split(/&&|;/)).map((command) => command.trim());
  return commands.filter((command) => command && !/^echo [^`(|>]*$/.test(command)).join();
}

/** A script that can only fail, so the step's `if`, which the log leaves out, has looked at the results. */
function onlyFails(header: string[]): boolean {
  const end = header.findIndex((line) => line.startsWith("shell: "));
  return workIn(header.slice(1, Math.max(1, end))) === "exit 1";
}

/** From a log that shows each step's script, as GitHub's does. */
export function sumsUpOthers({ steps, failed }: Log): boolean {
  const at = steps.findIndex(({ first }) => first === failed[0]?.first);
  const header = steps[at]?.header;
  if (!header || failed.length > 1) return false;
  if (!steps.slice(0, at).every(({ header: [title = ""] }) => DOES_NO_WORK.test(title))) return false;
  return onlyFails(header) || header.some(holdsResult);
}

const OUTLIVES_FAILURE = /\b(?:always|failure|cancelled)\(\)/;
const ASKS_FOR_RESULT = /\bneeds(?:\.[\w*-]+|\[[^\]]+\])\.result\b|\btojson\( *needs *\)/i;

/** From the workflow: it runs although the jobs before it failed, and no step does more than look at their results. */
export function isWrittenToSumUp({ needs = [], if: condition, env, steps }: JobDefinition): boolean {
  if (needs.length === 0 || !OUTLIVES_FAILURE.test(String(condition))) return false;
  const asksForResult = (...settings: unknown[]): boolean => ASKS_FOR_RESULT.test(JSON.stringify(settings));
  return steps.every(({ run, uses, ...step }) => {
    if (run === undefined) return DOES_NO_WORK.test(`Run ${uses}`) || asksForResult(step.with);
    return ["", "exit 0", "exit 1"].includes(workIn(run.split("\n"))) || asksForResult(run, step.env, env);
  });
}
