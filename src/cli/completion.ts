import { Argument, type Command } from "commander";
import { addExamples } from "./command.ts";
import type { Shell } from "./render/completion.ts";

export function register(program: Command): void {
  const command = program
    .command("completion")
    .description("print a shell's completion script")
    .addArgument(new Argument("<shell>", "the shell").choices(["bash", "zsh", "fish"]))
    .action(async (shell: Shell) =>
      console.log((await import("./render/completion.ts")).completionScript(shell, program)),
    );
  addExamples(
    command,
    'eval "$(drover completion bash)"',
    'eval "$(drover completion zsh)"',
    "drover completion fish | source",
  );
}
