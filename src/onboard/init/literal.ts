import { printable } from "../../system/text.ts";
import { LATE } from "./draft.ts";

const WIDTH = 110;
const LATE_PARTS = new RegExp(`(${Object.values(LATE).map(RegExp.escape).join("|")})`);

function quoted(text: string): string {
  const parts = text.split(LATE_PARTS).map((part, at) => (at % 2 ? part.slice(1, -1) : JSON.stringify(part)));
  return parts.filter((part) => part !== '""').join(" + ") || '""';
}

function indented(text: string): string {
  return text.replace(/^/gm, "  ");
}

/** Items on one line where they fit, else one to a line. */
export function group(open: "[" | "{", items: string[]): string {
  const [pad, close] = open === "{" ? [" ", "}"] : ["", "]"];
  const inline = `${open}${pad}${items.join(", ")}${pad}${close}`;
  if (inline.length <= WIDTH && !inline.includes("\n")) return inline;
  return [open, ...items.map((item) => indented(`${item},`)), close].join("\n");
}

/** An expression for exactly this text. Nothing in it can end the string, so none of it becomes code. */
export function stringLiteral(text: string): string {
  const lines = text
    .split("\n")
    .map((line) => quoted(line).replace(/[\u2028\u2029]/g, (one) => `\\u${one.charCodeAt(0).toString(16)}`));
  return lines.length === 1 ? (lines[0] ?? "") : `${group("[", lines)}.join("\\n")`;
}

export function listLiteral(items: readonly string[]): string {
  const literals = items.map(stringLiteral);
  // A script's lines are easier to read when the shell's flags stay on one.
  return literals.at(-1)?.includes("\n") ? `[${literals.join(", ")}]` : group("[", literals);
}

export function recordLiteral(record: object): string {
  const key = (name: string): string => (/^[A-Za-z]\w*$/.test(name) ? name : `[${stringLiteral(name)}]`);
  return group(
    "{",
    Object.entries(record).map(([name, value]) => `${key(name)}: ${stringLiteral(value)}`),
  );
}

export function oneLine(text: string): string {
  return printable(text)
    .replace(/\s+/g, " ")
    .replace(/\uE000(ctx\.)?/g, "")
    .trim();
}

/** One comment line, whatever the text holds. */
export function comment(text: string, indent: string = ""): string {
  // Even in a comment, these words would tell drover that the config may read the disk.
  return `// ${indent}${oneLine(text)
    .replace(/\bBun\b/g, "bun")
    .replace(/\bprocess\b/g, "Process")}`;
}
