import type { MergeGate } from "../../pull/event-schema.ts";
import type { Difference } from "../../pull/merge/seen.ts";
import { markShown } from "../../pull/merge/shown.ts";
import { shellWord, shortSha } from "../../system/text.ts";
import type { Output } from "../render/output.ts";
import { printDiff } from "../render/pull.ts";

/** Prints what the user has not seen, which only then counts as shown. Returns how to approve it. */
export function showDifference(
  output: Output,
  pull: { repo: string; number: number; command: string },
  { head, base, diff, whole, cut }: Difference,
  { dryRun, local, testCmd, method }: MergeGate & { dryRun?: boolean; method?: string },
): string {
  printDiff(output, diff);
  if (!dryRun && !cut) markShown(pull, { sha: head, base });
  const valued = Object.entries({ sha: shortSha(head), base, method, "test-cmd": testCmd });
  const words = valued.flatMap(([name, value]) => (value ? [`--${name}`, shellWord(value)] : []));
  const flags = [...words, ...(local ? ["--local"] : [])].join(" ");
  return `Above is ${whole ? "the whole change" : "the difference"}. To approve the head: drover ${pull.command} ${flags}`;
}
