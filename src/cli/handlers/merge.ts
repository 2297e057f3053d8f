import { cancelMerge, type MergeInput, merge as mergePull } from "../../ops/merge.ts";
import { ExitCode, unreachableCase } from "../../system/errors.ts";
import type { CliContext } from "../context.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { Output } from "../render/output.ts";
import { printDifference, printPull } from "../render/pull.ts";

export interface MergeFlags extends Omit<MergeInput, "repo" | "number" | "since" | "shownGate" | "below"> {
  cancel?: boolean;
  json?: boolean;
}

async function cancel(context: CliContext, number: number | undefined, flags: MergeFlags): Promise<ExitCode> {
  const all = await cancelMerge(context, { number, dryRun: flags.dryRun });
  for (const { pr, state, reason } of all) {
    const output = state === "unknown" ? new Output(2) : context.output;
    output.say(`#${pr}: ${reason}`, state === "open" ? undefined : "yellow");
  }
  const unasked = all.find(({ state }) => state === "unknown");
  if (flags.json) printJson({ ...all[0], error: unasked && `#${unasked.pr}: ${unasked.reason}` });
  if (unasked) return ExitCode.couldNotRun;
  return all.every(({ state }) => state === "open") ? ExitCode.ok : ExitCode.needsYou;
}

export async function mergeCommand(number: number | undefined, flags: MergeFlags): Promise<ExitCode> {
  const context = contextFor("merge", flags);
  if (flags.cancel) return cancel(context, number, flags);
  const { output } = context;
  const result = await mergePull(context, { ...flags, number });
  const { pull, stillStands } = result;
  const { repo, pr, url, sha, base } = pull;
  const codeOfPull = pull.state === "merged" ? ExitCode.ok : ExitCode.needsYou;

  function finish(state: string, reason: string, code: ExitCode): ExitCode {
    output.say(`#${pr}: ${reason}`, code === ExitCode.ok ? undefined : "yellow");
    if (flags.json) printJson({ repo, pr, url, sha, base, state, reason });
    return code;
  }

  switch (result.outcome) {
    case "over":
      return finish(pull.state, `${pull.reason}.`, codeOfPull);
    case "refused": {
      const { why, difference } = result.refusal;
      const hint =
        difference && printDifference(output, `merge ${pr}${flags.stack ? " --stack" : ""}`, difference, flags);
      if (stillStands) output.say(stillStands, "yellow");
      return finish("needs-you", `${why}.${hint ? ` ${hint}` : ""}`, ExitCode.needsYou);
    }
    case "would-approve":
      return finish("open", `would approve ${result.approved}.`, ExitCode.ok);
    case "approved": {
      const next = result.firstNeeds
        ? `First it needs you: ${result.firstNeeds}`
        : "The service or the next sweep will merge it";
      return finish("waiting", `you approved ${result.approved}. ${next}.`, ExitCode.ok);
    }
    case "watched":
      printPull(output, pull, flags);
      if (stillStands) output.say(stillStands);
      return codeOfPull;
    default:
      return unreachableCase(result);
  }
}
