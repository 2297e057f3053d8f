import type { Command } from "commander";
import { prePush } from "./pre-push.ts";

export function register(program: Command): void {
  program
    .command("hook")
    .description("what git's hooks call")
    .command("pre-push")
    .description("post the results of the commits being pushed; it never blocks a push")
    .arguments("[remote] [url]")
    .action((_remote?: string, url?: string) => prePush(url));
}
