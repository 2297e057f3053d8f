import { existsSync, realpathSync, statSync } from "node:fs";
import { settingsPath } from "../../config/settings.ts";
import { DroverError } from "../../system/errors.ts";
import { writeText } from "../../system/files.ts";

/** Every edit that might set the key, since a table can be written with a header, inline or as dotted keys. */
function* edits(text: string, table: string, key: string, value: string): Generator<string> {
  const entry = `${key} = ${JSON.stringify(value)}`;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const places: [string, (found: string) => string][] = [
    [`(?<=\\b${key}["']?\\s*=\\s*)("(\\\\.|[^"\\\\\\n])*"|'[^'\\n]*')`, () => JSON.stringify(value)],
    [`^[ \\t]*\\[\\s*["']?${table}["']?\\s*\\].*`, (header) => `${header}${newline}${entry}`],
    [`\\b${table}["']?\\s*=\\s*\\{(?=\\s*\\})`, (opening) => `${opening} ${entry} `],
    [`\\b${table}["']?\\s*=\\s*\\{`, (opening) => `${opening} ${entry},`],
    [`^[ \\t]*${table}\\s*\\.`, (start) => `${table}.${entry}${newline}${start}`],
  ];
  yield text;
  for (const [pattern, change] of places) {
    for (const { 0: found, index } of text.matchAll(new RegExp(pattern, "gm"))) {
      yield text.slice(0, index) + change(found) + text.slice(index + found.length);
    }
  }
  yield [...(text.trim() ? [text.trimEnd(), ""] : []), `[${table}]`, entry, ""].join(newline);
}

function parsed(text: string): Record<string, object> | undefined {
  try {
    return Bun.TOML.parse(text) as Record<string, object>;
  } catch {
    return undefined;
  }
}

/** TOML writers drop comments. So this edits the text, and the parser confirms that only the one value changed. */
export function withSetting(text: string, table: string, key: string, value: string): string {
  const before = parsed(text);
  const expected = { ...before, [table]: { ...before?.[table], [key]: value } };
  for (const edited of edits(text, table, key, value)) if (Bun.deepEquals(parsed(edited), expected)) return edited;
  throw new DroverError(`Could not edit ${settingsPath()}. Set ${key} under [${table}] by hand.`);
}

/** Keeps the file's mode, and a link to it. */
export function saveSettings(text: string): void {
  const path = settingsPath();
  if (existsSync(path)) writeText(realpathSync(path), text, statSync(path).mode & 0o777);
  else writeText(path, text);
}
