export async function run(args: string[]): Promise<void> {
  // Every push waits for the hook, so it skips the argument parser.
  if (args[0] === "hook" && args[1] === "pre-push" && !args.includes("--help") && !args.includes("-h")) {
    await (await import("./pre-push.ts")).prePush(args[3]);
  } else {
    await (await import("./run-command.ts")).runCommand(args);
  }
}
