// Starts a command, and turns its failure into a message and an exit code.
import { DroverError, ExitCode, firstError, isStoreDamage, messageOf } from "../system/errors.ts";
import { printJsonError } from "./json.ts";
import type { CommandFailure } from "./program.ts";

/** These have nothing to parse, and the parser would take up to a fifth of their time. */
async function start(args: string[], json: boolean): Promise<CommandFailure | undefined> {
  const words = args.filter((arg) => arg !== "--json");
  const only = words.length === 1 ? words[0] : undefined;
  if (words.length === 0) await (await import("./overview.ts")).overview(json);
  else if (only === "status") process.exitCode = await (await import("./handlers/status.ts")).statusCommand({ json });
  else if (only === "inbox") process.exitCode = await (await import("./handlers/inbox.ts")).inboxCommand({ json });
  else if (only === "check")
    process.exitCode = await (await import("./handlers/check.ts")).checkCommand("HEAD", { json });
  else {
    // A --json before the command is meant for the command.
    const first = args.findIndex((arg) => arg !== "--json");
    return (await import("./program.ts")).runProgram([...args.slice(first), ...args.slice(0, first)]);
  }
  return undefined;
}

function reportFailure(thrown: unknown): CommandFailure {
  const error = firstError(thrown);
  if (error instanceof Error && error.name === "AbortError") {
    return { exitCode: ExitCode.interrupted, message: "Interrupted." };
  }
  // An error with a code comes from the system (a full disk, say); any other is a bug and keeps its stack.
  const expected = error instanceof DroverError || isStoreDamage(error) || (error instanceof Error && "code" in error);
  console.error(expected ? `drover: ${messageOf(error)}` : error);
  return { exitCode: error instanceof DroverError ? error.exitCode : ExitCode.couldNotRun, message: messageOf(error) };
}

export async function runCommand(args: string[]): Promise<void> {
  const json = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).includes("--json");
  const failure = await start(args, json).catch(reportFailure);
  if (failure) process.exitCode = failure.exitCode;
  if (json && process.exitCode) printJsonError(failure?.message ?? "It did not finish; stderr says why.");
}
