import type { Command } from "commander";
import { addExamples, handler } from "./command.ts";
import type { LogFlags } from "./handlers/log.ts";

export function register(program: Command): void {
  const command = program
    .command("log")
    .description("show the log of a commit's latest validation")
    .argument("[commit]", "a commit that has been validated", "HEAD")
    .option("--check <name>", "only this check's output")
    .option("--json", "print the result and the logs as JSON")
    .action(handler(async (commit: string, flags: LogFlags) => (await import("./handlers/log.ts")).log(commit, flags)));
  addExamples(command, "drover log", "drover log HEAD~1 --check Tests | less");
}
