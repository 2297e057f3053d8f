import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../system/paths.ts";

/** One of the instructions in `prompts/`. */
export function instructions(name: string): string {
  return readFileSync(join(packageRoot, "prompts", `${name}.md`), "utf8");
}

/** Other people's text, between tags that it cannot close: their name depends on the text. */
export function quotedForPrompt(label: string, text: string): string {
  const tag = `${label}-${Bun.CryptoHasher.hash("sha256", text, "hex").slice(0, 16)}`;
  return `<${tag}>\n${text}\n</${tag}>`;
}

export function section(title: string, body: string | false | undefined): string {
  return body ? `## ${title}\n\n${body}` : "";
}

export function assemble(...parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}
