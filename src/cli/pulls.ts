import type { Command } from "commander";
import { InvalidArgumentError, Option } from "commander";
import { DEFAULT_WAIT_MS } from "../config/defaults.ts";
import { ARMS, type Arm } from "../config/names.ts";
import { addExamples, asTyped, handler, pullNumber, timeSpan } from "./command.ts";
import type { BabysitFlags } from "./handlers/babysit.ts";
import type { MergeFlags } from "./handlers/merge.ts";
import type { OpenFlags } from "./handlers/open.ts";

export function addOpen(program: Command): void {
  const command = program
    .command("open")
    .description("validate the current branch, push it and open a draft pull request")
    .option(
      "--base <branch>",
      "the branch to merge into (default: the pull request that it is built on, else the default branch)",
    )
    .option("--title <text>", "the title (default: the first commit's subject)")
    .option("--body <text>", "the description, above the repository's template")
    .option("--dry-run", "say what would be pushed and opened")
    .option("--json", "print the pull request as JSON")
    .action(handler(async (flags: OpenFlags) => (await import("./handlers/open.ts")).openCommand(flags)));
  addExamples(command, "drover open", 'drover open --base release --title "Fix the login"');
}

function arms(text: string): Arm[] {
  const names = text.split(",").map((name) => name.trim());
  if (names.every((name) => ARMS.includes(name as Arm))) return ARMS.filter((arm) => names.includes(arm));
  throw new InvalidArgumentError(`Expected some of ${ARMS.join(",")}.`);
}

export function addBabysit(program: Command): void {
  const command = program
    .command("babysit")
    .description("repair a pull request until it is green or needs you")
    .argument("[number]", "the pull request (default: the current branch's)", pullNumber)
    .option("--pr <number>", "the pull request, in place of the argument", pullNumber)
    .option("--local", "wait for no hosted CI: drover's checks and review are the verdict")
    .option("--once", "do what can be done now, and do not wait")
    .option("--only <arms>", `only some of ${ARMS.join(",")}`, arms)
    .option("--test-cmd <command>", "the shell command that gates a push, where there is no drover config")
    .addOption(new Option("--local-test-cmd <command>", "the same as --test-cmd").conflicts("testCmd"))
    .option("--provider <name>", "the model provider for this run, and for later sweeps of it")
    .option("--dynamic-skip", "let later reviews skip judges (or set BABYSIT_DYNAMIC_SKIP=1)")
    .option("--timeout <time>", `how long to wait in all (default: ${asTyped(DEFAULT_WAIT_MS)})`, timeSpan)
    .option("--dry-run", "say what would be done next")
    .option("--json", "print the outcome as JSON")
    .addOption(new Option("--auto-approve").hideHelp())
    .action(
      handler(async (number: number | undefined, flags: BabysitFlags) =>
        (await import("./handlers/babysit.ts")).babysitCommand(number, flags),
      ),
    );
  addExamples(
    command,
    "drover babysit",
    "drover babysit 12 --only comments --once",
    'drover babysit --local --test-cmd "pytest -q"',
  );
}

export function addMerge(program: Command): void {
  const command = program
    .command("merge")
    .description("approve the commit that you have seen, and see it merged")
    .argument("[number]", "the pull request (default: the current branch's)", pullNumber)
    .option("--sha <commit>", "the commit that you approve (default: your tip of the branch, else the one last shown)")
    .option("--base <branch>", "the base that you approve (default: the one that you have been shown)")
    .addOption(new Option("--method <method>", "how to merge").choices(["merge", "squash", "rebase"]))
    .option("--local", "wait for no hosted CI that the base does not require; review locally")
    .option("--test-cmd <command>", "the shell command that tests a merged result, where there is no drover config")
    .option("--stack", "approve the pull requests below it too, and land them in order")
    .option("--detach", "approve, and leave the rest to the service")
    .addOption(
      new Option("--cancel", "withdraw your approval, and take it out of the queue").conflicts([
        "sha",
        "base",
        "detach",
      ]),
    )
    .option("--timeout <time>", `how long to wait (default: ${asTyped(DEFAULT_WAIT_MS)})`, timeSpan)
    .option("--dry-run", "say what would be approved")
    .option("--json", "print the outcome as JSON")
    .action(
      handler(async (number: number | undefined, flags: MergeFlags) =>
        (await import("./handlers/merge.ts")).mergeCommand(number, flags),
      ),
    );
  addExamples(
    command,
    "drover merge",
    "drover merge 12 --sha 1a2b3c4 --method squash",
    "drover merge --stack",
    "drover merge 12 --cancel",
  );
}
