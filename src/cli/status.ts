import type { Command } from "commander";
import { SETTINGS_DEFAULTS } from "../config/defaults.ts";
import { addExamples, asTyped, handler, timeSpan, wholeNumber } from "./command.ts";
import type { DashboardFlags } from "./handlers/dashboard.ts";
import type { StatusFlags } from "./handlers/status.ts";
import type { SweepFlags } from "./handlers/sweep.ts";

export function addStatus(program: Command): void {
  const command = program
    .command("status")
    .description("every pull request and task at a glance, as drover last saw them")
    .option("--watch", "keep the table up to date")
    .option("--json", "print it as JSON")
    .action(handler(async (flags: StatusFlags) => (await import("./handlers/status.ts")).statusCommand(flags)));
  addExamples(command, "drover status", "drover status --watch");
}

function collect(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",")];
}

export function addSweep(program: Command): void {
  const command = program
    .command("sweep")
    .description("one pass over all your open pull requests")
    .option(
      "--since <time>",
      `only those updated within this time (default: ${asTyped(SETTINGS_DEFAULTS.sweep.since)})`,
      timeSpan,
    )
    .option("--owner <login>", "only this owner's repositories; may be repeated", collect)
    .option("--repo <owner/name>", "only this repository; may be repeated", collect)
    .option("-j, --jobs <n>", `how many to work on at once (default: ${SETTINGS_DEFAULTS.sweep.jobs})`, wholeNumber(1))
    .option("--dry-run", "print the plan")
    .option("--json", "print the outcome as JSON")
    .action(handler(async (flags: SweepFlags) => (await import("./handlers/sweep.ts")).sweepCommand(flags)));
  addExamples(command, "drover sweep", "drover sweep --owner acme --since 30d --dry-run");
}

export function addDashboard(program: Command): void {
  const command = program
    .command("dashboard")
    .description("a web page of your pull requests and tasks, on this machine only")
    .option("--port <number>", "the port to listen on (default: any free one)", wholeNumber(0))
    .option("--no-open", "only print the address")
    .option("--json", "print the address as JSON")
    .action(
      handler(async (flags: DashboardFlags) => (await import("./handlers/dashboard.ts")).dashboardCommand(flags)),
    );
  addExamples(command, "drover dashboard", "drover dashboard --no-open --port 7777");
}
