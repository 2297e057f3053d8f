import type { Command } from "commander";
import { addExamples, handler, wholeNumber } from "./command.ts";
import type { CheckFlags } from "./handlers/check.ts";

export function register(program: Command): void {
  const command = program
    .command("check")
    .description("validate a commit and post its status")
    .argument("[commit]", "the commit to validate; uncommitted changes are never part of it", "HEAD")
    .option("--clean", "empty this clone's checkouts and caches first, and reuse nothing")
    .option("--force", "run every check, reusing nothing")
    .option("-j, --jobs <n>", "how many checks may run at once (default: one per core)", wholeNumber(1))
    .option("-k, --keep-going", "go on after a check fails")
    .option("--dry-run", "list the checks and where the status would go; run and post nothing")
    .option("--json", "print the result as JSON")
    .action(
      handler(async (commit: string, flags: CheckFlags) => (await import("./handlers/check.ts")).check(commit, flags)),
    );
  addExamples(command, "drover check", "drover check HEAD~1 --keep-going", "drover check --force --json");
}
