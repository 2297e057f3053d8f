import { MOST_BODY_CHARACTERS } from "./pulls.ts";

const BREAK = "\u200b";

/** Other people's text as Markdown that only shows it: no mention, link, image, HTML, bot command or marker. */
export function inert(text: string): string {
  const visible = text.replace(/[^\P{Cc}\n\t]/gu, "").replace(/@|<(?=!)|:(?=\/\/)|www(?=\.)/g, `$&${BREAK}`);
  // A plain code span is already inert. Its neighbours are escaped, backticks too, so it cannot be made to run on.
  const escaped = visible.replace(/(?<!`)`[^`\n|<]+`(?!`)|[\\`*_[\]<>|#~&$]/g, (match) =>
    match.length > 1 ? match : `\\${match}`,
  );
  return escaped.replace(/^([ \t]*)\//gm, `$1${BREAK}/`);
}

export function inertLine(text: string): string {
  return inert(text.replace(/\s+/g, " ").trim());
}

/**
 * A model's code, exactly, in a fence that it cannot close. Nothing if that would not be inert, since a bot obeys a
 * mention or a command even there, and a reader cannot see a character that has no shape.
 */
export function fenced(kind: string, code: string): string | undefined {
  if (/@\w|^[^\S\r\n]*\/\w|<!--|[\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}]|[^\P{C}\n\t]/mu.test(code))
    return undefined;
  return inFence(kind, code);
}

/** A program's output in a fence that it cannot close, with a break in whatever a bot would obey even there. */
export function fencedOutput(text: string): string {
  return inFence("text", text.replace(/@|<(?=!)/g, `$&${BREAK}`).replace(/^([^\S\n]*)\//gm, `$1${BREAK}/`));
}

function inFence(kind: string, code: string): string {
  const fence = "`".repeat(Math.max(2, ...[...code.matchAll(/`+/g)].map(([run]) => run.length)) + 1);
  return `${fence}${kind}\n${code}\n${fence}`;
}

/** A hidden first line by which drover knows its own comments. It counts only in one by the user's own login. */
export function marker(kind: string): string {
  return `<!-- drover:${kind} -->`;
}

/** The marker that a text starts with, or else nothing. */
export function markerOf(text: string): string {
  return /^<!-- drover:.*? -->/.exec(text)?.[0] ?? "";
}

export function isMarked(comment: { author: { login: string }; body: string }, viewer: string, kind?: string): boolean {
  const own = comment.author.login.toLowerCase() === viewer.toLowerCase();
  return own && comment.body.startsWith(kind === undefined ? "<!-- drover:" : marker(kind));
}

/** Joins paragraphs, leaving out those at the end that would pass the forge's limit. */
export function fitBody(paragraphs: string[]): string {
  const kept: string[] = [];
  let room = MOST_BODY_CHARACTERS - 100;
  for (const paragraph of paragraphs.filter(Boolean)) {
    room -= paragraph.length + 2;
    if (room < 0) return [...kept, "_The rest is too long to show here._"].join("\n\n");
    kept.push(paragraph);
  }
  return kept.join("\n\n");
}
