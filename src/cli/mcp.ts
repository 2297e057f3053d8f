import { homedir } from "node:os";
import type { Command } from "commander";
import { ExitCode } from "../system/errors.ts";
import { addExamples, handler } from "./command.ts";

async function mcpCommand(flags: { allowPush?: boolean }): Promise<ExitCode> {
  const { PATH = "" } = process.env;
  const safe = (await import("../system/agents-path.ts")).pathBeyondAgent(PATH, process.cwd(), homedir());
  // Bun looks programs up on the PATH that it started with, so it starts again.
  if (safe !== PATH) {
    const argv = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
    process.execve?.(process.execPath, argv, { ...process.env, PATH: safe });
  }
  await (await import("../mcp/server.ts")).serve(flags);
  return ExitCode.ok;
}

export function addMcp(program: Command): void {
  const command = program
    .command("mcp")
    .description("serve check, log, review, status and inbox to a coding agent, over MCP on stdio")
    .option("--allow-push", "also serve open and babysit, which push")
    .action(handler(mcpCommand));
  addExamples(command, "drover mcp", "claude mcp add drover-push -- drover mcp --allow-push");
}
