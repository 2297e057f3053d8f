import { CommanderError } from "commander";
import { DroverError, ExitCode, firstError, messageOf } from "../system/errors.ts";

export interface CommandFailure {
  exitCode: ExitCode;
  message: string;
}

/** Tells the user what went wrong, unless commander already has. */
export function reportFailure(thrown: unknown): CommandFailure {
  const error = firstError(thrown);
  if (error instanceof CommanderError) {
    const message = error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
    return { exitCode: error.exitCode === 0 ? ExitCode.ok : ExitCode.couldNotRun, message };
  }
  if (error instanceof Error && error.name === "AbortError") {
    return { exitCode: ExitCode.interrupted, message: "Interrupted." };
  }
  // An error with a code comes from the system (a full disk, say); any other is a bug and keeps its stack.
  const expected = error instanceof DroverError || (error instanceof Error && "code" in error);
  console.error(expected ? `drover: ${error.message}` : error);
  return { exitCode: error instanceof DroverError ? error.exitCode : ExitCode.couldNotRun, message: messageOf(error) };
}
