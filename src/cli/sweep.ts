import type { Command } from "commander";
import { addExamples, handler, timeSpan, wholeNumber } from "./command.ts";
import type { SweepFlags } from "./handlers/sweep.ts";

function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",")];
}

export function register(program: Command): void {
  const command = program
    .command("sweep")
    .description("one pass over all your open pull requests")
    .option("--since <time>", "only those updated within this time (default: 7d)", timeSpan)
    .option("--owner <login>", "only this owner's repositories; may be repeated", collect)
    .option("--repo <owner/name>", "only this repository; may be repeated", collect)
    .option("-j, --jobs <n>", "how many to work on at once (default: 3)", wholeNumber(1))
    .option("--dry-run", "print the plan")
    .option("--json", "print the outcome as JSON")
    .action(handler(async (flags: SweepFlags) => (await import("./handlers/sweep.ts")).sweep(flags)));
  addExamples(command, "drover sweep", "drover sweep --owner acme --since 30d --dry-run");
}
