// The generated parts of docs/commands.md.
import type { Argument, Command, Option } from "commander";
import { anchorOf, code, fill, linkTo, table } from "./markdown.ts";

/** The page that explains each command. */
const PAGES: Record<string, string> = {
  init: "init.md",
  doctor: "doctor.md",
  "install-hook": "hooks.md",
  protect: "forges.md#drover-protect",
  check: "check.md",
  log: "check.md#logs",
  post: "check.md#before-the-push-and-offline",
  open: "merge.md",
  review: "review.md",
  babysit: "babysit.md",
  merge: "merge.md",
  task: "tasks.md",
  status: "sweep.md#where-each-stands",
  inbox: "babysit.md#the-inbox",
  dashboard: "dashboard.md",
  sweep: "sweep.md",
  service: "service.md",
  pool: "pool.md",
  worker: "pool.md#workers",
  setup: "service.md#setup",
  provider: "agents.md#providers",
  skills: "coding-agents.md",
  mcp: "mcp.md",
  completion: "commands.md#completions",
  hook: "hooks.md",
};

const sentence = (text: string): string => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
const nameOf = (command: Command): string =>
  command.parent ? `${nameOf(command.parent)} ${command.name()}` : "drover";

function termOf(argument: Argument): string {
  const name = `${argument.name()}${argument.variadic ? "..." : ""}`;
  return argument.required ? `<${name}>` : `[${name}]`;
}

function below(parent: Command): Command[] {
  const visible = parent.createHelp().visibleCommands(parent);
  return parent.commands.filter((command) => visible.includes(command));
}

function row(command: Command, term: string, item: Argument | Option): string[] {
  if (!item.description) throw new Error(`${nameOf(command)} ${term} has no description.`);
  const notes = [
    sentence(item.description),
    "mandatory" in item && item.mandatory && "Required.",
    item.argChoices && `One of ${item.argChoices.map(code).join(", ")}.`,
    item.defaultValue !== undefined && `The default is ${code(String(item.defaultValue))}.`,
  ];
  return [code(term), notes.filter(Boolean).join(" ")];
}

function examplesOf(command: Command): string[] {
  let help = "";
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help.split("\nExamples:\n")[1]?.match(/\S.*/g) ?? [];
}

function section(command: Command): string[] {
  const isVerb = Boolean(command.parent?.parent);
  const page = PAGES[command.name()];
  if (!isVerb && !page) throw new Error(`Name the page that explains ${nameOf(command)} in ${import.meta.file}.`);
  const rows = [
    ...command.registeredArguments.map((argument) => row(command, termOf(argument), argument)),
    ...command.options.filter(({ hidden }) => !hidden).map((option) => row(command, option.flags, option)),
  ];
  const verbs = below(command);
  const ofVerbs = verbs.flatMap(examplesOf);
  const examples = examplesOf(command).filter((line) => !ofVerbs.includes(line));
  return [
    `${isVerb ? "####" : "###"} ${code(nameOf(command))}`,
    sentence(command.description()) + (page && !isVerb ? ` See ${linkTo(page)}.` : ""),
    ...(rows.length > 0 ? [table(["Argument or flag", "Meaning"], rows)] : []),
    ...(examples.length > 0 ? [["```sh", ...examples, "```"].join("\n")] : []),
    ...verbs.flatMap(section),
  ];
}

export function withCommands(page: string, program: Command): string {
  const groups = [...Map.groupBy(below(program), (command) => command.helpGroup().replace(/:$/, ""))];
  const link = (command: Command): string => `[${code(command.name())}](#${anchorOf(nameOf(command))})`;
  const index = table(
    ["To", "Use"],
    groups.map(([group, commands]) => [group, commands.map(link).join(", ")]),
  );
  const sections = groups.flatMap(([group, commands]) => [`## ${group}`, ...commands.flatMap(section)]);
  return fill(page, (part) => (part === "index" ? index : sections.join("\n\n")));
}
