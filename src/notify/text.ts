import { printable } from "../system/text.ts";

export function oneLine(text: string, most: number): string {
  const line = printable(text).replace(/\s+/g, " ").trim();
  return (line.length > most ? `${line.slice(0, most - 1)}…` : line).toWellFormed();
}

/** A web address that is safe inside Slack's and Markdown's link syntax, or nothing. */
export function linkable(url: string | undefined): string | undefined {
  const href = URL.parse(url ?? "")?.href;
  if (!href || !/^https?:/.test(href) || href.length > 500) return undefined;
  return href.replace(/[|<>()\\]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
}
