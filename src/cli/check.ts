import type { Command } from "commander";
import { FEWEST_AT_ONCE } from "../config/defaults.ts";
import { addExamples, handler, repeated, wholeNumber } from "./command.ts";
import type { CheckFlags } from "./handlers/check.ts";
import type { LogFlags, PostFlags } from "./handlers/results.ts";

export function addCheck(program: Command): void {
  const command = program
    .command("check")
    .description("validate a commit and post its status")
    .argument("[commit]", "the commit to validate; uncommitted changes are not part of it", "HEAD")
    .option("--dirty", "validate the working tree as it is; post nothing")
    .option("--only <name>", "run this check and what it needs; post nothing (repeatable)", repeated)
    .option("--clean", "empty this clone's checkouts and caches first, and reuse nothing")
    .option("--force", "run every check, reusing nothing")
    .option(
      "-j, --jobs <n>",
      `how many checks may run at once (default: one per core and at least ${FEWEST_AT_ONCE}, for all runs together)`,
      wholeNumber(1),
    )
    .option("--pool", "send every check to the pool's workers")
    .option("-k, --keep-going", "go on after a check fails")
    .option("--dry-run", "list the checks and where the status would go; run and post nothing")
    .option("--json", "print the result as JSON")
    .action(
      handler(async (commit: string, flags: CheckFlags) =>
        (await import("./handlers/check.ts")).checkCommand(commit, flags),
      ),
    );
  addExamples(
    command,
    "drover check",
    "drover check --dirty --only Tests",
    "drover check HEAD~1 --keep-going",
    "drover check --force --json",
  );
}

export function addPost(program: Command): void {
  const command = program
    .command("post")
    .description("post a commit's stored result")
    .argument("<commit>", "a commit that has been validated")
    .option("--wait <seconds>", "how long to wait for the forge to get the commit", wholeNumber(0), 120)
    .option("--dry-run", "show what would be posted")
    .option("--json", "print the outcome as JSON")
    .action(
      handler(async (commit: string, flags: PostFlags) =>
        (await import("./handlers/results.ts")).postCommand(commit, flags),
      ),
    );
  addExamples(command, "drover post HEAD", "drover post 1a2b3c4 --wait 0");
}

export function addLog(program: Command): void {
  const command = program
    .command("log")
    .description("show the log of a commit's latest validation")
    .argument("[commit]", "a commit that has been validated (default: HEAD, or a later --dirty or --only run here)")
    .option("-f, --follow", "show a run's output as it comes, until the run ends")
    .option("--check <name>", "only this check's output")
    .option("--json", "print the result and the logs as JSON")
    .action(
      handler(async (commit: string | undefined, flags: LogFlags) =>
        (await import("./handlers/results.ts")).logCommand(commit, flags),
      ),
    );
  addExamples(command, "drover log", "drover log --follow", "drover log HEAD~1 --check Tests | less");
}
