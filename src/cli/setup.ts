import type { Command } from "commander";
import { addExamples, handler } from "./command.ts";
import type { SetupFlags } from "./handlers/setup.ts";

export function register(program: Command): void {
  const command = program
    .command("setup")
    .description("connect Slack and Linear, and install the service")
    .option("--slack-channel <channel>", "a name or an id; the token comes from SLACK_BOT_TOKEN")
    .option("--slack-api <url>", "another address for Slack's API")
    .option("--linear-team <team>", "a key, a name or an id; the API key comes from LINEAR_API_KEY")
    .option("--linear-api <url>", "another address for Linear's API")
    .option("--install-service", "also install the service")
    .option("-y, --yes", "ask nothing: use the flags and the current settings")
    .option("--dry-run", "check the tokens, but post and save nothing")
    .option("--json", "ask nothing, and print the outcome as JSON")
    .action(handler(async (flags: SetupFlags) => (await import("./handlers/setup.ts")).setup(flags)));
  addExamples(command, "drover setup", "drover setup --yes --slack-channel prs --linear-team ENG --install-service");
}
