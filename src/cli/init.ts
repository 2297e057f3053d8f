import type { Command } from "commander";
import { addExamples, handler } from "./command.ts";
import type { InitFlags } from "./handlers/init.ts";

export function register(program: Command): void {
  const command = program
    .command("init")
    .description("write this repository's config, from its workflows or its kind of project")
    .option("-y, --yes", "ask nothing: write the config and install the hook")
    .option("--hook", "install the pre-push hook")
    .option("--no-hook", "do not install it")
    .option("--protect", "also require the status on the forge's default branch")
    .option("--try", "run the proposed checks on HEAD, and post nothing")
    .option("--dry-run", "show the config, and change nothing")
    .option("--json", "print the result as JSON")
    .action(handler(async (flags: InitFlags) => (await import("./handlers/init.ts")).init(flags)));
  addExamples(
    command,
    "drover init",
    "drover init --dry-run",
    "drover init --try",
    "drover init --yes --no-hook",
    "drover init --yes --protect",
  );
}
