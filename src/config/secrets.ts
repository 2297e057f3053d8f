import { join } from "node:path";
import { readSaved } from "../system/files.ts";
import { configDir } from "../system/paths.ts";

export function secretsPath(): string {
  return join(configDir(), "env");
}

function firstSet(values: NodeJS.Dict<string>, names: string[]): string | undefined {
  return names.map((name) => values[name]?.trim()).find(Boolean);
}

/**
 * The first of these variables that the environment sets, else the first that the user's secrets file sets.
 * The file's values stay out of `process.env`, where child processes would inherit them.
 */
export function secret(...names: string[]): string | undefined {
  return firstSet(process.env, names) ?? storedSecret(...names);
}

/** The first of these variables that the secrets file sets. */
export function storedSecret(...names: string[]): string | undefined {
  const text = readSaved(secretsPath());
  // Loading node:util takes 2 ms, so only a user with such a file pays for it.
  return text ? firstSet(process.getBuiltinModule("node:util").parseEnv(text), names) : undefined;
}

/** What the secrets file sets, whatever the environment does. */
export function storedSecrets(): NodeJS.Dict<string> {
  return process.getBuiltinModule("node:util").parseEnv(readSaved(secretsPath()) ?? "");
}
