import { type BabysitInput, babysit as babysitPull } from "../../ops/babysit.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { contextFor } from "../context.ts";
import { showingChecks } from "../render/check-summary.ts";
import { printPull } from "../render/pull.ts";

export interface BabysitFlags extends Omit<BabysitInput, "repo" | "number"> {
  pr?: number;
  localTestCmd?: string;
  autoApprove?: boolean;
  json?: boolean;
}

export async function babysitCommand(number: number | undefined, flags: BabysitFlags): Promise<ExitCode> {
  if (flags.autoApprove)
    throw new DroverError('babysit never approves what it has repaired. Use "drover review --auto-approve" for that.');
  if (number !== undefined && (flags.pr ?? number) !== number)
    throw new DroverError(`Name one pull request, not both ${number} and --pr ${flags.pr}.`);
  const context = showingChecks(contextFor("babysit", flags));
  const { isClear, ...report } = await babysitPull(context, {
    ...flags,
    number: number ?? flags.pr,
    testCmd: flags.testCmd ?? flags.localTestCmd,
    dynamicSkip: flags.dynamicSkip ?? process.env.BABYSIT_DYNAMIC_SKIP === "1",
  });
  printPull(context.output, report, flags);
  return flags.dryRun || isClear ? ExitCode.ok : ExitCode.needsYou;
}
