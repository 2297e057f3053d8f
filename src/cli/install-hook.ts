import type { Command } from "commander";
import type { HookReport } from "../setup/hook/install.ts";
import { ExitCode } from "../system/errors.ts";
import { addExamples, handler } from "./command.ts";
import { printJson } from "./json.ts";

interface Options {
  dryRun?: boolean;
  onCommit?: boolean;
  json?: boolean;
}

function print(report: HookReport): void {
  const { changes, dryRun, onCommit } = report;
  if (changes.length > 0) console.log([dryRun ? "Would:" : "Changes:", ...changes].join("\n  "));
  const hooks = onCommit ? [report, onCommit] : [report];
  console.log(
    hooks
      .map(({ message, line }) => (line ? `${message}\n\n${line}\n` : message))
      .join("\n")
      .trimEnd(),
  );
}

export function addInstallHook(program: Command): void {
  const command = program
    .command("install-hook")
    .description("post stored results when you push, keeping the hooks you have")
    .option("--on-commit", "also check each commit of this clone in the background")
    .option("--no-on-commit", "stop doing that")
    .option("--dry-run", "show what would change")
    .option("--json", "print the result as JSON")
    .action(
      handler(async ({ dryRun, onCommit, json }: Options) => {
        const [{ installGitHooks }, { contextFor }] = await Promise.all([
          import("../ops/install.ts"),
          import("./context.ts"),
        ]);
        (json ? printJson : print)(await installGitHooks(contextFor("install-hook", { json }), { dryRun, onCommit }));
        // Also when a line is left to add: any other code would fail the package install that runs this.
        return ExitCode.ok;
      }),
    );
  addExamples(command, "drover install-hook", "drover install-hook --on-commit --dry-run");
}
