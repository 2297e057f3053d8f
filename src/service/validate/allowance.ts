// The comment by which someone with write access lets a stranger's commit run.

import { lexer, type Token } from "marked";
import type { Forge } from "../../forge/forge.ts";
import { markerOf } from "../../forge/markdown.ts";

function commandFor(sha: string): string {
  return `/drover allow ${sha}`;
}

/** What the commit's status says meanwhile. It fits in a description with a SHA-256 too. */
export function howToAllow(sha: string): string {
  return `Waits for someone with write access to comment: ${commandFor(sha)}`;
}

function spansOf(block: Token): Token[] {
  return block.type === "paragraph" ? (block.tokens ?? []) : [];
}

/** Whether the command is a line of its own, in the comment's own words: not quoted, listed, hidden or shown as code. */
export function saysAllow(body: string, sha: string): boolean {
  const blocks = lexer(body);
  // HTML can quote or hide what follows it.
  const html = blocks.findIndex((block) => [block, ...spansOf(block)].some(({ type }) => type === "html"));
  return blocks.slice(0, html < 0 ? undefined : html).some((block) => {
    const plain = spansOf(block)
      .map(({ type, raw }) => (type === "text" || type === "br" ? raw : "…"))
      .join("");
    return plain.split("\n").some((line) => line.trim().replace(/ +/g, " ") === commandFor(sha));
  });
}

/** Who has allowed this very commit, if anyone has. */
export async function allowedBy(forge: Forge, number: number, sha: string): Promise<string | undefined> {
  for (const { author, body, edited } of (await forge.discussion(number)).comments) {
    // An app's login may also be a person's, and what drover posts may be a model's words.
    if (edited || author.bot || markerOf(body) || !body.includes(sha)) continue;
    if ((await forge.canWrite(author.login)) && saysAllow(body, sha)) return author.login;
  }
  return undefined;
}
