import type { Command } from "commander";
import { addExamples, handler } from "./command.ts";
import type { ProviderFlags } from "./handlers/provider.ts";

export function register(program: Command): void {
  const command = program
    .command("provider")
    .description("show or set the model provider")
    .argument("[name]", 'anthropic, deepseek, minimax, openai, one from your settings, or "login" for the agent\'s own')
    .option("--dry-run", "show what would be set")
    .option("--json", "print the provider as JSON")
    .action(
      handler(async (name: string | undefined, flags: ProviderFlags) =>
        (await import("./handlers/provider.ts")).provider(name, flags),
      ),
    );
  addExamples(command, "drover provider", "drover provider deepseek", "drover provider login");
}
