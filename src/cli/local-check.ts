// local-check's command lines: validating is the default, and is also called `run`.
import { run } from "./run.ts";

const COMMANDS = ["post", "log", "hook", "install-hook", "protect", "help", "--help", "-h", "--version"];

const args = process.argv.slice(2);
await run(COMMANDS.includes(args[0] ?? "") ? args : ["check", ...args.slice(args[0] === "run" ? 1 : 0)]);
