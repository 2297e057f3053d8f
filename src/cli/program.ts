import { Command } from "commander";
import { version } from "../../package.json";
import { ExitCode } from "../system/errors.ts";
import { printJsonError } from "./command.ts";
import { reportFailure } from "./failure.ts";
import { describeProgram, styleHelp } from "./help.ts";

interface CommandModule {
  /** Declares the command. Its handler imports what it needs, so that help stays quick. */
  register(program: Command): void;
}

const COMMANDS: Record<string, () => Promise<CommandModule>> = {
  init: () => import("./init.ts"),
  check: () => import("./check.ts"),
  post: () => import("./post.ts"),
  log: () => import("./log.ts"),
  review: () => import("./review.ts"),
  babysit: () => import("./babysit.ts"),
  sweep: () => import("./sweep.ts"),
  status: () => import("./status.ts"),
  inbox: () => import("./inbox.ts"),
  dashboard: () => import("./dashboard.ts"),
  service: () => import("./service.ts"),
  setup: () => import("./setup.ts"),
  open: () => import("./open.ts"),
  merge: () => import("./merge.ts"),
  task: () => import("./task.ts"),
  "install-hook": () => import("./install-hook.ts"),
  hook: () => import("./hook.ts"),
  provider: () => import("./provider.ts"),
  protect: () => import("./protect.ts"),
  doctor: () => import("./doctor.ts"),
  skills: () => import("./skills.ts"),
  completion: () => import("./completion.ts"),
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
  for (const module of await Promise.all(loaders.map(([, load]) => load()))) module.register(program);
  if (named.length === 0) describeProgram(program);
  return program;
}

export async function runProgram(args: string[]): Promise<void> {
  const json = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json");
  const first = args.findIndex((arg) => arg !== "--json");
  try {
    if (first < 0) return await (await import("./overview.ts")).overview(json);
    // A --json before the command is meant for the command.
    const ordered = [...args.slice(first), ...args.slice(0, first)];
    await (await buildProgram(ordered[0])).parseAsync(ordered, { from: "user" });
    if (json && process.exitCode) printJsonError("It did not finish; stderr says why.");
  } catch (error) {
    const { exitCode, message } = reportFailure(error);
    if (json && exitCode !== ExitCode.ok) printJsonError(message);
    process.exitCode = exitCode;
  }
}
