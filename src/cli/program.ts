import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { DroverError, ExitCode } from "../system/errors.ts";

interface CommandModule {
  /** Declares the command. Its handler imports what it needs, so that help stays quick. */
  register(program: Command): void;
}

const COMMANDS: Record<string, () => Promise<CommandModule>> = {
  check: () => import("./check.ts"),
  post: () => import("./post.ts"),
  log: () => import("./log.ts"),
  review: () => import("./review.ts"),
  babysit: () => import("./babysit.ts"),
  sweep: () => import("./sweep.ts"),
  status: () => import("./status.ts"),
  inbox: () => import("./inbox.ts"),
  service: () => import("./service.ts"),
  setup: () => import("./setup.ts"),
  open: () => import("./open.ts"),
  merge: () => import("./merge.ts"),
  task: () => import("./task.ts"),
  "install-hook": () => import("./install-hook.ts"),
  hook: () => import("./hook.ts"),
  provider: () => import("./provider.ts"),
  protect: () => import("./protect.ts"),
};

function exitCodeOf(error: unknown): ExitCode {
  if (error instanceof CommanderError) return error.exitCode === 0 ? ExitCode.ok : ExitCode.couldNotRun;
  if (error instanceof Error && error.name === "AbortError") return ExitCode.interrupted;
  // An error with a code comes from the system (a full disk, say); any other is a bug and keeps its stack.
  const expected = error instanceof DroverError || (error instanceof Error && "code" in error);
  console.error(expected ? `drover: ${error.message}` : error);
  return error instanceof DroverError ? error.exitCode : ExitCode.couldNotRun;
}

export async function runProgram(args: string[]): Promise<void> {
  const program = new Command("drover")
    .description("Take a commit to a merged pull request from your own machine.")
    .version(version)
    .exitOverride();
  try {
    const named = Object.entries(COMMANDS).filter(([name]) => name === args[0]);
    const loaders = named.length > 0 ? named : Object.entries(COMMANDS);
    for (const module of await Promise.all(loaders.map(([, load]) => load()))) module.register(program);
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = exitCodeOf(error);
  }
}
