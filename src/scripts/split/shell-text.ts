import { quoted, type Words } from "../shell/commands.ts";
import type { ShellTask } from "../shell-task.ts";

/** One command of a chain, as written and as its program gets it. */
export interface Link {
  text: string;
  words: Words;
}

const WORD = /(?:[^\s"'\\&|;<>()`$#]|(?<=\S)#|'[^'\n]*'|"[^"\\`$\n]*")+/g;
const COMMAND = new RegExp(`[ \\t]*((?:(?:${WORD.source})(?:[ \\t]+|(?=&&|\\n|$)))+)(&&\\s*|\\n\\s*|$)`, "gy");
/** These change the shell for the commands after them, or are not whole commands. */
const OF_THE_SHELL =
  /^(\w+=.*|cd|pushd|popd|export|unset|set|shopt|source|\.|alias|eval|exec|exit|trap|umask|ulimit|if|for|while|until|case|[{!])$/;
const BASH = /^bash (--noprofile --norc )?-e(o pipefail| -o pipefail)? -c$/;

/** The commands of `a && b`, or of one to a line. Nothing for text in which the shell does any more than that. */
export function chainOf(script: string): Link[] | undefined {
  const text = script.replace(/^[ \t]*#.*\n/gm, "").trim();
  const matches = [...text.matchAll(COMMAND)];
  if (text === "" || matches.map(([whole]) => whole).join("") !== text || text.endsWith("&&")) return undefined;
  // `bash -e` goes on to the next line after a failed `a && b`.
  if (new Set(matches.slice(0, -1).map(([, , joint = ""]) => joint[0])).size > 1) return undefined;
  const links = matches.map(([, command = ""]) => ({
    text: command.trim(),
    words: (command.match(WORD) ?? []).map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2")),
  }));
  const program = ({ words }: Link): string => words.find((word) => !/^\w+=/.test(word)) ?? words[0] ?? "";
  return links.some((link) => OF_THE_SHELL.test(program(link))) ? undefined : links;
}

export function commandLine(argv: readonly string[]): string {
  return argv.map(quoted).join(" ");
}

export function bash(text: string): string[] {
  return ["bash", "-e", "-c", text];
}

/** What a command gives to `bash -e`, if that is what it is. */
export function bashText(argv: readonly string[]): string | undefined {
  const [flags, text = ""] = [argv.slice(0, -1).join(" "), argv.at(-1)];
  if (!BASH.test(flags)) return undefined;
  return flags.includes("pipefail") && chainOf(text) === undefined ? `set -o pipefail\n${text}` : text;
}

/** Any task as text for `bash -e`. */
export function shellText({ argv }: Pick<ShellTask, "argv">): string {
  return bashText(argv) ?? commandLine(argv);
}
