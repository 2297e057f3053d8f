import type { Difference } from "../../shepherd/landing/seen.ts";
import { markShown } from "../../shepherd/landing/shown.ts";
import { shortSha } from "../../system/text.ts";
import type { Output } from "../render/output.ts";
import { printDiff } from "../render/pull.ts";

/** Prints what the user has not seen, which only then counts as shown. Returns how to approve it. */
export function showDifference(
  output: Output,
  pull: { repo: string; number: number; command: string },
  { head, base, diff, whole, cut }: Difference,
  { dryRun }: { dryRun?: boolean },
): string {
  printDiff(output, diff);
  if (!dryRun && !cut) markShown(pull, { sha: head, base });
  const flags = `--sha ${shortSha(head)}${base ? ` --base ${Bun.$.escape(base)}` : ""}`;
  return `Above is ${whole ? "the whole change" : "the difference"}. To approve the head: drover ${pull.command} ${flags}`;
}
