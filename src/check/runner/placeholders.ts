import type { PlannedCheck } from "../config/plan.ts";

const PLACEHOLDER = /\$\{\{\s*([\w.-]+)\s*\}\}/g;

/** A placeholder's value; nothing for a name that is not one. */
export type PlaceholderLookup = (name: string) => string | undefined;

/** One pass, so a value that looks like a placeholder stays text. */
export function fillPlaceholders(text: string, lookup: PlaceholderLookup): string {
  return text.replace(PLACEHOLDER, (written, name: string) => lookup(name) ?? written);
}

/** Whether its command, folder or variables use `${{ name }}`. "ports" also finds `${{ ports.db }}`. */
export function mentionsPlaceholder(check: PlannedCheck, name: string): boolean {
  const texts = [...(check.command ?? []), check.cwd ?? "", ...check.variables.flatMap(Object.values)];
  const names = texts.flatMap((text: string) => [...text.matchAll(PLACEHOLDER)].map((match) => match[1] ?? ""));
  return names.some((found) => found === name || found.startsWith(`${name}.`));
}
