import type { Settings } from "./settings.ts";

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
