import type { RunResult } from "../../config/api.ts";
import { openProject } from "../../repo/repo.ts";
import { DEFAULT_JOBS } from "../../check/schedule.ts";
import { validate } from "../../check/validate.ts";
import type { Commit } from "../../git/clone.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { CheckProgress } from "../render/check-progress.ts";
import { printSummary } from "../render/check-summary.ts";
import type { Output } from "../render/output.ts";

export async function runTrial(commit: Commit, toml: string, output: Output): Promise<RunResult> {
  const interrupt = watchSignals();
  const progress = new CheckProgress(output);
  const validation = await validate(await openProject(), commit, {
    config: { toml },
    jobs: DEFAULT_JOBS,
    keepGoing: true,
    force: false,
    interrupt,
    emit: progress.emit,
  }).finally(() => progress[Symbol.dispose]());
  await printSummary(output, validation);
  if (interrupt.stop.aborted) throw new DroverError("The trial was interrupted.", ExitCode.interrupted);
  return validation.result;
}
