import { readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT: string = join(import.meta.dir, "../..");

export const code = (text: string): string => `\`${text}\``;

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

export function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .trim()
    .replaceAll(" ", "-");
}

/** A link to a page of docs/, or to a part of one, under its own heading. */
export function linkTo(target: string): string {
  const [page = "", anchor] = target.split("#");
  const headings = readFileSync(join(ROOT, "docs", page), "utf8").match(/(?<=^#+ ).*/gm) ?? [];
  const heading = headings.find((one) => !anchor || anchorOf(one) === anchor);
  if (!heading) throw new Error(`docs/${page} has no heading for ${target}.`);
  return `[${heading}](${target})`;
}

const PART = /^(<!-- generated: (.+?) -->\n)[\s\S]*?^(<!-- end -->)$/gm;

/** The names in a page's `<!-- generated: NAME -->` lines. Each such part runs to the next `<!-- end -->`. */
export function partsOf(page: string): string[] {
  return [...page.matchAll(PART)].map(([, , name = ""]) => name);
}

export function fill(page: string, textOf: (name: string) => string): string {
  return page.replace(PART, (_, start, name, end) => `${start}\n${textOf(name)}\n\n${end}`);
}
