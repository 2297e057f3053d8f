import { type BabysitInput, babysit as babysitPull } from "../../ops/babysit.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import { showingChecks } from "../render/check-summary.ts";
import { printPull } from "../render/pull.ts";

export interface BabysitFlags extends Omit<BabysitInput, "repo" | "number"> {
  autoApprove?: boolean;
  json?: boolean;
}

export async function babysitCommand(number: number | undefined, flags: BabysitFlags): Promise<ExitCode> {
  if (flags.autoApprove)
    throw new DroverError('babysit never approves what it has repaired. Use "drover review --auto-approve" for that.');
  const context = showingChecks(contextFor("babysit", flags));
  const { isClear, ...report } = await babysitPull(context, { ...flags, number });
  printPull(context.output, report, flags);
  return flags.dryRun || isClear ? ExitCode.ok : ExitCode.needsYou;
}
