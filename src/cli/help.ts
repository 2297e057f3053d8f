import { fstatSync } from "node:fs";
import { type Command, Help } from "commander";
import { addExamples } from "./command.ts";

const GROUPS: Record<string, string[]> = {
  "Get started:": ["init", "doctor", "install-hook", "protect"],
  "Validate a commit:": ["check", "log", "post"],
  "Land a pull request:": ["open", "review", "babysit", "merge", "task"],
  "Keep track:": ["status", "inbox", "dashboard", "sweep", "service"],
  "Work as a team:": ["pool", "worker"],
  "Set up your tools:": ["setup", "provider", "skills", "mcp", "completion", "hook"],
};
const LEAST_ROOM = 30;

/** Where a terminal leaves no room beside a term, its description goes below it. */
function formatItem(term: string, termWidth: number, description: string, helper: Help): string {
  const width = helper.helpWidth ?? 80;
  if (!description || width - termWidth - 4 >= LEAST_ROOM) {
    return Help.prototype.formatItem.call(helper, term, termWidth, description, helper);
  }
  return `  ${term}\n${helper.boxWrap(description, width - 4).replace(/^/gm, "    ")}`;
}

/** Call it before adding commands, which inherit it. */
export function styleHelp(program: Command): void {
  program.configureHelp({ formatItem, minWidthToWrap: 10, subcommandTerm: (command) => command.name() });
  // `process.stdout` is slow to load, and unlike `console` it complains of a closed pipe.
  program.configureOutput({
    writeOut: (text) => console.log("%s", text.trimEnd()),
    getOutHasColors: () => false,
    getOutHelpWidth: () => (fstatSync(1).isCharacterDevice() && process.stdout.columns) || 80,
  });
}

/** The front page. Groups appear in the order of their first commands, so those are sorted. */
export function describeProgram(program: Command): void {
  const order = Object.values(GROUPS).flat();
  const rank = (command: Command): number => order.indexOf(command.name()) + 1 || order.length + 1;
  for (const command of (program.commands as Command[]).sort((a, b) => rank(a) - rank(b))) {
    command.helpGroup(Object.keys(GROUPS).find((group) => GROUPS[group]?.includes(command.name())) ?? "More:");
  }
  program.option("--json", "with no command: print JSON").commandsGroup("More:").helpCommand(true);
  addExamples(
    program,
    "drover",
    "drover init",
    "drover check",
    "drover open && drover babysit",
    "drover review --help",
  );
}
