// What differs between the forges before any of them is asked anything.
import type { Settings } from "../config/settings.ts";
import type { ForgeKind } from "./forge.ts";
import type { RepoName } from "./pulls.ts";

export interface Traits {
  /** Where its API lies below the root of a server that someone runs themselves. */
  apiPath: string;
  /** Splits a remote's path into the server's sub-path and the repository. */
  parsePath(segments: string[]): (RepoName & { subPath: string }) | undefined;
  /** For a host that names no variable of its own, in order of precedence. */
  tokenVariables(host: string): readonly string[];
  /** Whether `gh` may hold its token. */
  hasGhLogin: boolean;
  /** The parameter that asks for the largest page. */
  pageSize: Record<string, number>;
  /** Whether a list with no link to a next page has ended. */
  linksPages: boolean;
  /** Whether its requests count against an hourly quota. */
  hasQuota: boolean;
  /** The most heads that the service glances at between sweeps. */
  watchedHeads: number;
}

/** GitHub's own hosts, as opposed to an Enterprise Server. */
export function isGitHubCloud(host: string): boolean {
  return host === "github.com" || host.endsWith(".ghe.com");
}

function ownerAndName(segments: string[]): ReturnType<Traits["parsePath"]> {
  const [owner, name] = segments.slice(-2);
  return owner && name ? { owner, name, subPath: segments.slice(0, -2).join("/") } : undefined;
}

const GITHUB_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const GITEA_TOKENS = ["GITEA_TOKEN"];

/** Every variable that drover reads a forge token from. */
export function forgeTokenVariables(settings: Settings): string[] {
  const named = Object.values(settings.forges ?? {}).flatMap(({ token_env }) => token_env ?? []);
  return [...new Set([...GITHUB_TOKENS, ...ENTERPRISE_TOKENS, ...GITEA_TOKENS, ...named])];
}

export const FORGE_TRAITS: Record<ForgeKind, Traits> = {
  github: {
    apiPath: "api/v3",
    parsePath: ownerAndName,
    tokenVariables: (host) => (isGitHubCloud(host) ? GITHUB_TOKENS : ENTERPRISE_TOKENS),
    hasGhLogin: true,
    pageSize: { per_page: 100 },
    linksPages: true,
    hasQuota: true,
    // That is 600 requests a minute, of the 900 that its secondary limit allows. A 304 may count there.
    watchedHeads: 40,
  },
  gitea: {
    apiPath: "api/v1",
    parsePath: ownerAndName,
    tokenVariables: () => GITEA_TOKENS,
    hasGhLogin: false,
    pageSize: { limit: 50 },
    // It leaves the Link header off some lists, so only an empty page marks the end.
    linksPages: false,
    hasQuota: false,
    watchedHeads: 10,
  },
};
