import { Argument, type Command } from "commander";
import type { CodingAgent, SkillsReport } from "../setup/skills.ts";
import { ExitCode } from "../system/errors.ts";
import { addExamples, handler } from "./command.ts";
import { printJson } from "./json.ts";

const VERBS = [
  ["install", "link drover's skills into the agent's skills folder, and register its MCP server"],
  ["uninstall", "remove that link and that server"],
] as const;

function wording(installing: boolean, { agent, state, path, skills, server, dryRun }: SkillsReport): string {
  if (state === "unchanged") return installing ? `${path} is already installed.` : `${path} is not installed.`;
  if (state === "removed") return `${dryRun ? "Would remove" : "Removed"} ${path}, and drover's MCP server.`;
  const names = skills.map((name) => `  ${agent === "claude" ? "/" : "$"}${name}`);
  return [
    `${dryRun ? "Would link" : "Linked"} ${path}, which gives new ${agent} sessions:`,
    ...names,
    `They ${dryRun ? "would " : ""}also get the tools of "drover mcp", from ${server}.`,
  ].join("\n");
}

export function addSkills(program: Command): void {
  const skills = program.command("skills").description("use drover from inside Claude Code or Codex");
  for (const [verb, description] of VERBS) {
    const act = async (agent: CodingAgent, flags: { dryRun?: boolean; json?: boolean }): Promise<ExitCode> => {
      const report = (await import("../ops/install.ts")).linkSkills({ verb, agent, dryRun: flags.dryRun });
      if (flags.json) printJson(report);
      else console.log(wording(verb === "install", report));
      return ExitCode.ok;
    };
    skills
      .command(verb)
      .description(description)
      .addArgument(new Argument("<agent>", "the coding agent").choices(["claude", "codex"]))
      .option("--dry-run", "say what would change")
      .option("--json", "print the outcome as JSON")
      .action(handler(act));
  }
  addExamples(
    skills,
    "drover skills install claude",
    "drover skills install codex --dry-run",
    "drover skills uninstall claude",
  );
}
