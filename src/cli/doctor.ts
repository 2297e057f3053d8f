import type { Command } from "commander";
import { addExamples, handler } from "./command.ts";

export function register(program: Command): void {
  const command = program
    .command("doctor")
    .description("say what works, what is optional and what is broken, with the fix")
    .option("--json", "print the findings as JSON")
    .action(handler(async (flags: { json?: boolean }) => (await import("./handlers/doctor.ts")).doctor(flags)));
  addExamples(command, "drover doctor", "drover doctor --json");
}
