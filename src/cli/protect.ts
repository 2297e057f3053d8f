import type { Command } from "commander";
import type { ProtectResult } from "../forge/forge.ts";
import { ExitCode } from "../system/errors.ts";
import { addExamples, handler } from "./command.ts";
import { printJson } from "./json.ts";

interface Options {
  context?: string;
  remove?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

function wording(change: ProtectResult["change"], remove: boolean, dryRun: boolean): string {
  if (change === "none") return remove ? "has no drover rule that requires" : "already requires";
  if (remove) return dryRun ? "would no longer require" : "no longer requires";
  return dryRun ? "would require" : "now requires";
}

async function protect({ context: named, remove = false, dryRun = false, json }: Options): Promise<ExitCode> {
  const [{ protectBranch }, { contextFor }] = await Promise.all([import("../ops/protect.ts"), import("./context.ts")]);
  const input = { context: named, remove, dryRun };
  const { repository, branch, context, change } = await protectBranch(contextFor("protect", { json }), input);
  if (json) printJson({ repository, branch, context, change, dryRun });
  else console.log(`${branch} of ${repository} ${wording(change, remove, dryRun)} "${context}".`);
  return ExitCode.ok;
}

export function addProtect(program: Command): void {
  const command = program
    .command("protect")
    .description("require the status on the default branch; admins can still bypass it")
    .option("--context <name>", "the status to require (default: the one in HEAD's config)")
    .option("--remove", "stop requiring it")
    .option("--dry-run", "say what would change, and change nothing")
    .option("--json", "print the result as JSON")
    .action(handler(protect));
  addExamples(command, "drover protect", "drover protect --dry-run", 'drover protect --remove --context "Old name"');
}
