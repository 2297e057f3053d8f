import type { Command } from "commander";
import { addExamples } from "./command.ts";

export function register(program: Command): void {
  const hook = program.command("hook").description("what git's hooks call");
  hook
    .command("pre-push")
    .description("post the results of the commits being pushed; it never blocks a push")
    .arguments("[remote] [url]")
    .action(async (_remote?: string, url?: string) => (await import("./pre-push.ts")).prePush(url));
  addExamples(hook, 'drover hook pre-push "$@"');
}
