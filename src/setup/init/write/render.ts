import type { ConfigData } from "./config.ts";
import type { FileStyle } from "./style.ts";
import { key, type Table, tomlTableLines } from "./toml.ts";

const COMMENT_WIDTH = 76;

/** For the keys whose effect a reader would not guess. */
const EXPLANATIONS: Record<string, string> = {
  scratch: "Checks get a throwaway home, as in CI.",
  split: "A script's independent parts run side by side, under their own names.",
  rewrites: "As in CI, this job may change tracked files, in a checkout of its own.",
};

function comment(text: string): string[] {
  const lines = Bun.wrapAnsi(text, COMMENT_WIDTH).split("\n");
  return lines.map((line, at) => `# ${at > 0 && text.startsWith("- ") ? "  " : ""}${line}`.trimEnd());
}

function entryLines(name: string, value: Table[string], style: FileStyle): string[] {
  const explanation = value === true ? EXPLANATIONS[name] : undefined;
  return [...(explanation ? comment(explanation) : []), ...tomlTableLines({ [name]: value }, style)];
}

/** The text of the config. `notes` are single lines of printable text. */
export function renderConfig(config: ConfigData, notes: string[], style: FileStyle): string {
  const { keep, services, jobs, checks, ...top } = config;
  const block = (head: string[], table: Table): string =>
    [...head, ...Object.entries(table).flatMap(([name, value]) => entryLines(name, value, style))].join("\n");
  const blocks = [
    style.licence.join("\n"),
    notes.flatMap(comment).join("\n"),
    style.directives.join("\n"),
    block([], top),
    keep ? block(["[worktree]"], { keep }) : "",
    ...Object.entries(services).map(([name, service]) => block([`[services.${key(name)}]`], { ...service })),
    ...checks.flatMap((one, at) => {
      const job = one.job !== undefined && one.job !== checks[at - 1]?.job ? jobs[one.job] : undefined;
      return [job ? block([`[jobs.${key(one.job ?? "")}]`], job) : "", block(["[[checks]]"], one)];
    }),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}
