import type { Command } from "commander";
import { addExamples, handler, wholeNumber } from "./command.ts";
import type { LogsFlags, RunFlags, ServiceFlags } from "./handlers/service.ts";

const CONTROLS = [
  ["install", "start it now and at every login, with this shell's PATH"],
  ["uninstall", "stop it and remove its unit"],
  ["start", "start the installed service"],
  ["stop", "stop it until the next start or login"],
] as const;

export function addService(program: Command): void {
  const service = program.command("service").description("sweep in the background, with launchd or systemd");
  for (const [verb, description] of CONTROLS) {
    service
      .command(verb)
      .description(description)
      .option("--worker", "the pool's worker, in place of the service")
      .option("--dry-run", "show what would be done")
      .option("--json", "print the outcome as JSON")
      .action(
        handler(async (flags: ServiceFlags) =>
          (await import("./handlers/service.ts")).serviceChangeCommand(verb, flags),
        ),
      );
  }
  service
    .command("status")
    .description("show whether it runs, its last pass, and what it lacks")
    .option("--json", "print the status as JSON")
    .action(
      handler(async (flags: ServiceFlags) => (await import("./handlers/service.ts")).serviceStatusCommand(flags)),
    );
  service
    .command("logs")
    .description("show the end of its log")
    .option("-n, --lines <count>", "how many lines", wholeNumber(0), 100)
    .option("--worker", "the worker's log")
    .option("-f, --follow", "go on showing what is added")
    .action(handler(async (flags: LogsFlags) => (await import("./handlers/service.ts")).serviceLogsCommand(flags)));
  service
    .command("run")
    .description("be the service, in the foreground")
    .option("--all-hours", "ignore the working hours")
    .option("--dry-run", "show the schedule and exit")
    .action(handler(async (flags: RunFlags) => (await import("./handlers/service.ts")).serviceRunCommand(flags)));
  service
    .command("resume")
    .description("open the agent's last conversation")
    .option("--dry-run", "show the command")
    .action(
      handler(async (flags: ServiceFlags) => (await import("./handlers/service.ts")).serviceResumeCommand(flags)),
    );
  // `status` runs this in the installed unit's environment.
  service
    .command("needs", { hidden: true })
    .action(handler(async () => (await import("./handlers/service.ts")).serviceNeedsCommand()));
  addExamples(
    service,
    "drover service install",
    "drover service install --worker",
    "drover service status",
    "drover service logs -f",
    "drover service stop",
    "drover service start",
    "drover service run --all-hours",
    "drover service resume",
    "drover service uninstall",
  );
}
