import { existsSync, realpathSync } from "node:fs";
import { parseEnv } from "node:util";
import { secretsPath } from "../../config/secrets.ts";
import { DroverError } from "../../system/errors.ts";
import { readSaved, writeText } from "../../system/files.ts";

/** Sets one variable and keeps every other line. */
export function saveSecret(name: string, value: string): void {
  // The file may be a link into the user's dotfiles.
  const path = existsSync(secretsPath()) ? realpathSync(secretsPath()) : secretsPath();
  const before = (readSaved(path) ?? "").replace(/[^\n]$/, "$&\n");
  const assignment = new RegExp(`^([ \\t]*(?:export[ \\t]+)?${name})[ \\t]*=.*?([ \\t]+#.*)?$`, "gm");
  const replaced = before.replace(
    assignment,
    (_, start: string, comment: string = "") => `${start}=${value}${comment}`,
  );
  const expected = { ...parseEnv(before), [name]: value };
  const after = [replaced, `${before}${name}=${value}\n`].find((text) =>
    Bun.deepEquals({ ...parseEnv(text) }, expected),
  );
  if (!after) throw new DroverError(`Could not add ${name} to ${path}. Add it by hand.`);
  writeText(path, after, 0o600);
}
