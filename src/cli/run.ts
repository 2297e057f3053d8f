async function check(args: string[]): Promise<void> {
  const compiled = (await import("./bytecode.ts")).compiledCheck();
  await (compiled ?? (await import("./run-command.ts"))).runCommand(args);
  // It only saves time, so a package that is read-only goes on from source.
  if (!compiled && !process.exitCode) await (await import("./compile.ts")).compileCheck().catch(() => {});
}

export async function run(args: string[]): Promise<void> {
  // Every push and every commit waits for its hook, so those skip the argument parser.
  const hook = args[0] === "hook" && !args.includes("--help") && !args.includes("-h") ? args[1] : undefined;
  if (hook === "pre-push") await (await import("./pre-push.ts")).prePush(args[3]);
  else if (hook === "post-commit") await (await import("./post-commit.ts")).postCommit();
  else if (args[0] === "check") await check(args);
  else await (await import("./run-command.ts")).runCommand(args);
}
