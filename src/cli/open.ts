import type { Command } from "commander";
import { addExamples, handler } from "./command.ts";
import type { OpenFlags } from "./handlers/open.ts";

export function register(program: Command): void {
  const command = program
    .command("open")
    .description("validate the current branch, push it and open a draft pull request")
    .option("--base <branch>", "the branch to merge into (default: the repository's default)")
    .option("--title <text>", "the title (default: the first commit's subject)")
    .option("--body <text>", "the description, above the repository's template")
    .option("--dry-run", "say what would be pushed and opened")
    .option("--json", "print the pull request as JSON")
    .action(handler(async (flags: OpenFlags) => (await import("./handlers/open.ts")).open(flags)));
  addExamples(command, "drover open", 'drover open --base release --title "Fix the login"');
}
