import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { ExitCode } from "../system/errors.ts";
import { describeProgram, styleHelp } from "./help.ts";

export interface CommandFailure {
  exitCode: ExitCode;
  message: string;
}

/** Declares a command. Its handler imports what it needs, so that help stays quick. */
type AddCommand = (program: Command) => void;

const COMMANDS: Record<string, () => Promise<AddCommand>> = {
  init: async () => (await import("./machine.ts")).addInit,
  check: async () => (await import("./check.ts")).addCheck,
  post: async () => (await import("./check.ts")).addPost,
  log: async () => (await import("./check.ts")).addLog,
  review: async () => (await import("./review.ts")).addReview,
  babysit: async () => (await import("./pulls.ts")).addBabysit,
  sweep: async () => (await import("./status.ts")).addSweep,
  status: async () => (await import("./status.ts")).addStatus,
  inbox: async () => (await import("./inbox.ts")).addInbox,
  dashboard: async () => (await import("./status.ts")).addDashboard,
  service: async () => (await import("./service.ts")).addService,
  pool: async () => (await import("./pool.ts")).addPool,
  worker: async () => (await import("./pool.ts")).addWorker,
  setup: async () => (await import("./machine.ts")).addSetup,
  open: async () => (await import("./pulls.ts")).addOpen,
  merge: async () => (await import("./pulls.ts")).addMerge,
  task: async () => (await import("./task.ts")).addTask,
  "install-hook": async () => (await import("./install-hook.ts")).addInstallHook,
  hook: async () => (await import("./machine.ts")).addHook,
  provider: async () => (await import("./machine.ts")).addProvider,
  protect: async () => (await import("./protect.ts")).addProtect,
  doctor: async () => (await import("./machine.ts")).addDoctor,
  skills: async () => (await import("./skills.ts")).addSkills,
  mcp: async () => (await import("./mcp.ts")).addMcp,
  completion: async () => (await import("./machine.ts")).addCompletion,
};

/** The whole tree or, when `wanted` names a command, only what that one needs. */
export async function buildProgram(wanted?: string): Promise<Command> {
  const program = new Command("drover")
    .description(
      "Take a commit to a merged pull request from your own machine.\n" +
        "With no command, show where this branch stands and what to run next.",
    )
    .version(version)
    .exitOverride();
  styleHelp(program);
  const named = Object.entries(COMMANDS).filter(([name]) => name === wanted && name !== "completion");
  const loaders = named.length > 0 ? named : Object.entries(COMMANDS);
  for (const add of await Promise.all(loaders.map(([, load]) => load()))) add(program);
  if (named.length === 0) describeProgram(program);
  return program;
}

/** Commander has told the user of its own errors already. */
export async function runProgram(args: string[]): Promise<CommandFailure | undefined> {
  try {
    await (await buildProgram(args[0])).parseAsync(args, { from: "user" });
    return undefined;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    const message = error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
    return { exitCode: error.exitCode === 0 ? ExitCode.ok : ExitCode.couldNotRun, message };
  }
}
