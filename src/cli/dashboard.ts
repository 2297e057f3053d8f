import type { Command } from "commander";
import { addExamples, handler, wholeNumber } from "./command.ts";
import type { DashboardFlags } from "./handlers/dashboard.ts";

export function register(program: Command): void {
  const command = program
    .command("dashboard")
    .description("a web page of your pull requests and tasks, on this machine only")
    .option("--port <number>", "the port to listen on (default: any free one)", wholeNumber(0))
    .option("--no-open", "only print the address")
    .option("--json", "print the address as JSON")
    .action(handler(async (flags: DashboardFlags) => (await import("./handlers/dashboard.ts")).dashboard(flags)));
  addExamples(command, "drover dashboard", "drover dashboard --no-open --port 7777");
}
