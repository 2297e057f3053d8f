import { Argument, type Command, Option } from "commander";
import { DEFAULT_WAIT_MS } from "../config/defaults.ts";
import { addExamples, asTyped, handler, timeSpan, wholeNumber } from "./command.ts";

const WORKFLOWS = ["self-reviewed", "peer-reviewed"];

const reading = (): Promise<typeof import("./handlers/task-read.ts")> => import("./handlers/task-read.ts");
const acting = (): Promise<typeof import("./handlers/task.ts")> => import("./handlers/task.ts");

function taskId(): Argument {
  return new Argument("[id]", "the task (default: this repository's only open one)").argParser(wholeNumber(1));
}

export function addTask(program: Command): void {
  const task = program.command("task").description("carry a task from one sentence to a merged pull request");
  const verb = (name: string, description: string): Command =>
    task.command(name).description(description).option("--json", "print JSON");
  const changing = (name: string, description: string): Command =>
    verb(name, description).option("--dry-run", "say what would happen");
  const driving = (name: string, description: string): Command =>
    changing(name, description)
      .option("--detach", "leave the work to the service")
      .option("--provider <name>", "the model provider for this run, and for the service after --detach")
      .option("--timeout <time>", `how long to wait for CI (default: ${asTyped(DEFAULT_WAIT_MS)})`, timeSpan);

  verb("enable", "opt this repository into a workflow")
    .addArgument(
      new Argument("[workflow]", "whether a colleague has to approve too").choices(WORKFLOWS).default(WORKFLOWS[0]),
    )
    .action(handler(async (workflow, flags) => (await acting()).taskEnableCommand(workflow, flags)));
  driving("new", "start a task; the agent writes a plan")
    .argument("[request]", "what to do")
    .option("--from-issue <number>", "take the task from an issue", wholeNumber(1))
    .addOption(new Option("--workflow <name>", "the workflow (default: the one enabled last)").choices(WORKFLOWS))
    .option("--base <branch>", "the branch to merge into")
    .action(handler(async (request, flags) => (await acting()).taskNewCommand(request, flags)));
  verb("list", "every task, and whose turn it is").action(
    handler(async (flags) => (await reading()).taskListCommand(flags)),
  );
  verb("show", "a task's plan, pull request, tokens and history")
    .addArgument(taskId())
    .action(handler(async (id, flags) => (await reading()).taskShowCommand(id, flags)));
  driving("say", "answer a question or give feedback")
    .argument("<id>", "the task", wholeNumber(1))
    .argument("<message>", "what to tell the agent")
    .action(handler(async (id, message, flags) => (await acting()).taskSayCommand(id, message, flags)));
  driving("advance", "approve the plan, or the commit that you have seen")
    .addArgument(taskId())
    .option("--sha <commit>", "the commit that you approve")
    .option("--base <branch>", "the base that you approve, if that has changed")
    .action(handler(async (id, flags) => (await acting()).taskAdvanceCommand(id, flags)));
  driving("resume", "go on with a task that was interrupted; it approves nothing")
    .addArgument(taskId())
    .action(handler(async (id, flags) => (await acting()).taskResumeCommand(id, flags)));
  changing("back", "return to ITERATING, and take the pull request out of the queue")
    .addArgument(taskId())
    .action(handler(async (id, flags) => (await acting()).taskBackCommand(id, flags)));
  changing("drop", "end a task, keeping its unpushed work on its branch")
    .addArgument(taskId())
    .action(handler(async (id, flags) => (await acting()).taskDropCommand(id, flags)));
  verb("attach", "continue the agent's conversation in your terminal")
    .addArgument(taskId())
    .action(handler(async (id, flags) => (await acting()).taskAttachCommand(id, flags)));
  addExamples(
    task,
    "drover task enable",
    'drover task new "Add a --quiet flag"',
    'drover task say 1 "Silence warnings too"',
    "drover task list",
    "drover task show 1",
    "drover task advance 1",
    "drover task resume 1",
    "drover task attach 1",
    "drover task back 1",
    "drover task drop 1",
  );
}
