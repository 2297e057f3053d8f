// Knows a job that only sums up others, such as "all-green", by its doing no work of its own.

import { anyPattern } from "./lines.ts";
import type { Log } from "./steps.ts";

const DOES_NO_WORK = /^Run (?:echo |step-security\/harden-runner@)/;

/** The runner has put the other jobs' results into the step's script or its settings. */
const holdsResult: (line: string) => boolean = anyPattern(
  /\b(?:failure|cancelled)["']? +[!=]=? +["']?(?:success|failure|cancelled|skipped)\b/,
  /"result": *"(?:failure|cancelled)"/,
  /^\s+[\w-]+: (?:(?:success|skipped)[ ,]+)*(?:failure|cancelled)(?:[ ,]+(?:success|skipped|failure|cancelled))*$/,
);

/** A script that can only fail, so the step's `if`, which the log leaves out, has looked at the results. */
function onlyFails(header: string[]): boolean {
  const end = header.findIndex((line) => line.startsWith("shell: "));
  const commands = header.slice(1, Math.max(1, end)).flatMap((line) => line.split(/&&|;/));
  const work = commands.map((command) => command.trim()).filter((command) => !/^echo [^`(|>]*$/.test(command));
  return work.join() === "exit 1";
}

export function sumsUpOthers({ steps, failed }: Log): boolean {
  const at = steps.findIndex(({ first }) => first === failed[0]?.first);
  const header = steps[at]?.header;
  if (!header || failed.length > 1) return false;
  if (!steps.slice(0, at).every(({ header: [title = ""] }) => DOES_NO_WORK.test(title))) return false;
  return onlyFails(header) || header.some(holdsResult);
}
