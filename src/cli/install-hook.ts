import type { Command } from "commander";
import type { HookReport } from "../setup/hook/install.ts";
import { ExitCode } from "../system/errors.ts";
import { addExamples, handler } from "./command.ts";
import { printJson } from "./json.ts";

interface Options {
  dryRun?: boolean;
  json?: boolean;
}

function print({ changes, dryRun, message, line }: HookReport): void {
  if (changes.length > 0) console.log([dryRun ? "Would:" : "Changes:", ...changes].join("\n  "));
  console.log(line ? `${message}\n\n${line}` : message);
}

export function addInstallHook(program: Command): void {
  const command = program
    .command("install-hook")
    .description("post stored results when you push, keeping the hooks you have")
    .option("--dry-run", "show what would change")
    .option("--json", "print the result as JSON")
    .action(
      handler(async ({ dryRun = false, json }: Options) => {
        const [{ installPrePushHook }, { contextFor }] = await Promise.all([
          import("../ops/install.ts"),
          import("./context.ts"),
        ]);
        (json ? printJson : print)(await installPrePushHook(contextFor("install-hook", { json }), { dryRun }));
        // Also when a line is left to add: any other code would fail the package install that runs this.
        return ExitCode.ok;
      }),
    );
  addExamples(command, "drover install-hook", "drover install-hook --dry-run");
}
