import { homedir } from "node:os";
import { type Holder, redact } from "../../config/mask.ts";
import { cacheDir, stateDir } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";

const ANY_HOME = /(?<![\w.~-])\/(?:home|Users)\/[^\s/:'"`)\]]+/g;

export function withoutOwnFolders(text: string): string {
  const folders = [
    [cacheDir(), "[cache]"],
    [stateDir(), "[state]"],
    [homedir().replace(/\/$/, ""), "~"],
  ];
  return folders.reduce(
    (rest, [path, name = ""]) =>
      path ? rest.replace(new RegExp(`${RegExp.escape(path)}(?![\\w-])`, "g"), name) : rest,
    text,
  );
}

/** A text with no secret, no home path and no character that a reader cannot see. Use it before the text is shortened. */
export async function publishable(text: string, holder?: Holder): Promise<string> {
  // Those go first, since one in the middle of a secret would hide it from the search.
  const visible = printable(text).replace(/[\p{Default_Ignorable_Code_Point}\p{Zl}\p{Zp}]/gu, "");
  return withoutOwnFolders(await redact(visible, [], holder)).replace(ANY_HOME, "~");
}

/** It ends between words, so that the last masking on the way out never meets half of a token. */
export function shortened(line: string, most: number): string {
  return line.length > most ? `${line.slice(0, most - 1).replace(/[\w-]+$/, "")}…`.toWellFormed() : line;
}
