import { join } from "node:path";
import { DroverError, messageOf } from "../system/errors.ts";
import { readSaved } from "../system/files.ts";
import { configDir } from "../system/paths.ts";
import type { Settings } from "./settings-schema.ts";

export type { Settings };

export function settingsPath(): string {
  return join(configDir(), "config.toml");
}

function parseToml(text: string, path: string): unknown {
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    throw new DroverError(`${path} is not valid TOML: ${messageOf(error)}`);
  }
}

/** The user's own settings. A malformed file is an error, never a fall back to the defaults. */
export async function loadSettings(): Promise<Settings> {
  const path = settingsPath();
  const text = readSaved(path);
  if (text === undefined) return {};
  const [{ parseWith }, { settingsSchema }] = await Promise.all([
    import("./schema.ts"),
    import("./settings-schema.ts"),
  ]);
  const parsed = parseWith(settingsSchema, parseToml(text, path), path);
  if (!parsed.ok) throw new DroverError(parsed.problem);
  return parsed.value;
}

export type RepoSettings = NonNullable<Settings["repos"]>[string];

/**
 * What `[repos]` says of a repository, or nothing if it is not named. A key is `host/owner/name`, `owner/name`,
 * either with `*` for the name, or a local repository's folder. The more exact entry wins.
 */
export function repoSettings(settings: Settings, identity: string): RepoSettings | undefined {
  const [owner, name] = identity.split("/").slice(-2);
  const names = identity.startsWith("/")
    ? [identity.replace(/\/\.git$/, "").toLowerCase()]
    : [`${owner}/*`, identity.replace(/[^/]+$/, "*"), `${owner}/${name}`, identity];
  const entries = Object.entries(settings.repos ?? {});
  const found = names.flatMap((wanted) => entries.filter(([key]) => key.toLowerCase() === wanted));
  return found.length > 0 ? Object.assign({}, ...found.map(([, entry]) => entry)) : undefined;
}

/** What a check's `runs_on` may ask of this machine. */
export function labelsHere({ pool }: Settings, more: readonly string[] = []): string[] {
  return [...new Set([process.platform, process.arch, ...(pool?.labels ?? []), ...more])];
}
