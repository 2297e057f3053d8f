import type { Command } from "commander";
import { addExamples, handler } from "./command.ts";
import type { StatusFlags } from "./handlers/status.ts";

export function register(program: Command): void {
  const command = program
    .command("status")
    .description("every pull request and task at a glance, as drover last saw them")
    .option("--watch", "keep the table up to date")
    .option("--json", "print it as JSON")
    .action(handler(async (flags: StatusFlags) => (await import("./handlers/status.ts")).status(flags)));
  addExamples(command, "drover status", "drover status --watch");
}
