import type { Command } from "commander";
import { addExamples, handler, wholeNumber } from "./command.ts";
import type { PostFlags } from "./handlers/post.ts";

export function register(program: Command): void {
  const command = program
    .command("post")
    .description("post a commit's stored result")
    .argument("<commit>", "a commit that has been validated")
    .option("--wait <seconds>", "how long to wait for the forge to get the commit", wholeNumber(0), 120)
    .option("--dry-run", "show what would be posted")
    .option("--json", "print the outcome as JSON")
    .action(
      handler(async (commit: string, flags: PostFlags) => (await import("./handlers/post.ts")).post(commit, flags)),
    );
  addExamples(command, "drover post HEAD", "drover post 1a2b3c4 --wait 0");
}
