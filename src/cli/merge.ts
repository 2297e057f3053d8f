import { type Command, Option } from "commander";
import { addExamples, handler, pullNumber, timeSpan } from "./command.ts";
import type { MergeFlags } from "./handlers/merge.ts";

export function register(program: Command): void {
  const command = program
    .command("merge")
    .description("approve the commit that you have seen, and see it merged")
    .argument("[number]", "the pull request (default: the current branch's)", pullNumber)
    .option("--sha <commit>", "the commit that you approve (default: your tip of the branch, else the one last shown)")
    .option("--base <branch>", "the base that you approve (default: the one that you have been shown)")
    .addOption(new Option("--method <method>", "how to merge").choices(["merge", "squash", "rebase"]))
    .option("--local", "wait for no hosted CI that the base does not require; review locally")
    .option("--test-cmd <command>", "the shell command that tests a merged result, where there is no drover config")
    .option("--detach", "approve, and leave the rest to the service")
    .addOption(
      new Option("--cancel", "withdraw your approval, and take it out of the queue").conflicts([
        "sha",
        "base",
        "detach",
      ]),
    )
    .option("--timeout <time>", "how long to wait (default: 2h)", timeSpan)
    .option("--dry-run", "say what would be approved")
    .option("--json", "print the outcome as JSON")
    .action(
      handler(async (number: number | undefined, flags: MergeFlags) =>
        (await import("./handlers/merge.ts")).merge(number, flags),
      ),
    );
  addExamples(command, "drover merge", "drover merge 12 --sha 1a2b3c4 --method squash", "drover merge 12 --cancel");
}
