import { type Command, InvalidArgumentError, Option } from "commander";
import { ARMS, type Arm } from "../config/names.ts";
import { addExamples, handler, pullNumber, timeSpan } from "./command.ts";
import type { BabysitFlags } from "./handlers/babysit.ts";

function arms(text: string): Arm[] {
  const names = text.split(",").map((name) => name.trim());
  if (names.every((name) => ARMS.includes(name as Arm))) return ARMS.filter((arm) => names.includes(arm));
  throw new InvalidArgumentError(`Expected some of ${ARMS.join(",")}.`);
}

export function register(program: Command): void {
  const command = program
    .command("babysit")
    .description("repair a pull request until it is green or needs you")
    .argument("[number]", "the pull request (default: the current branch's)", pullNumber)
    .option("--local", "wait for no hosted CI: drover's checks and review are the verdict")
    .option("--once", "do what can be done now, and do not wait")
    .option("--only <arms>", `only some of ${ARMS.join(",")}`, arms)
    .option("--test-cmd <command>", "the shell command that gates a push, where there is no drover config")
    .option("--provider <name>", "the model provider for this run")
    .option("--dynamic-skip", "let later reviews skip judges")
    .option("--timeout <time>", "how long to wait in all (default: 2h)", timeSpan)
    .option("--dry-run", "say what would be done next")
    .option("--json", "print the outcome as JSON")
    .addOption(new Option("--auto-approve").hideHelp())
    .action(
      handler(async (number: number | undefined, flags: BabysitFlags) =>
        (await import("./handlers/babysit.ts")).babysit(number, flags),
      ),
    );
  addExamples(
    command,
    "drover babysit",
    "drover babysit 12 --only comments --once",
    'drover babysit --local --test-cmd "pytest -q"',
  );
}
