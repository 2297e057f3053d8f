import type { Settings } from "../config/settings.ts";
import type { ForgeHost, ForgeKind, RepoAddress } from "./forge.ts";
import type { NetworkUrl } from "./remote-url.ts";
import { FORGE_TRAITS, isGitHubCloud } from "./traits.ts";

/** A forge that the user trusts with a token. Its key is `hostname[:port][/sub/path]`. */
interface Host {
  key: string;
  hostname: string;
  port: string;
  path: string;
  kind: ForgeKind;
  api?: string;
}

function parseHost(key: string, entry: Pick<Host, "kind" | "api">): Host[] {
  // A scheme without a default port keeps an explicit :443.
  const url = URL.parse(`forge://${key.toLowerCase()}`);
  if (!url) return [];
  return [
    {
      ...entry,
      key: key.toLowerCase(),
      hostname: url.hostname,
      port: url.port,
      path: url.pathname.replace(/^\/|\/$/g, ""),
    },
  ];
}

function hostsNamed(hostname: string, settings: Settings): Host[] {
  const named = (host: Host): boolean => host.hostname === hostname;
  const configured = Object.entries(settings.forges ?? {}).flatMap(([key, entry]) => parseHost(key, entry));
  if (configured.some(named)) return configured.filter(named);
  const implied = isGitHubCloud(hostname) ? hostname : process.env.GH_HOST;
  return implied ? parseHost(implied, { kind: "github" }).filter(named) : [];
}

function overHttp(url: Pick<NetworkUrl, "scheme">): boolean {
  return url.scheme === "http" || url.scheme === "https";
}

function pickHost(hosts: Host[], url: NetworkUrl): Host | undefined {
  if (overHttp(url)) {
    const usualPort = url.scheme === "https" ? "443" : "80";
    const onPort = hosts.filter(({ port }) => (port || usualPort) === (url.port || usualPort));
    const isAtItsPath = ({ kind, path }: Host): boolean =>
      FORGE_TRAITS[kind].parsePath(url.segments)?.subPath.toLowerCase() === path;
    return onPort.find(isAtItsPath) ?? onPort.find(({ path }) => !path);
  }
  // An ssh URL says nothing of the web port or sub-path, so among several entries only an exact one will do.
  return hosts.length === 1 ? hosts[0] : hosts.find(({ port, path }) => port === url.port && !path);
}

function defaultApi(host: Host, url: Pick<NetworkUrl, "scheme">, subPath: string): string {
  if (isGitHubCloud(host.key)) return `https://api.${host.key}`;
  const origin = `${url.scheme === "http" ? "http" : "https"}://${host.hostname}${host.port && `:${host.port}`}`;
  const root = [origin, overHttp(url) ? subPath : host.path].filter(Boolean).join("/");
  return `${root}/${FORGE_TRAITS[host.kind].apiPath}`;
}

/**
 * Every configured forge, then github.com and `GH_HOST`, then each `*.ghe.com` that has a repository in the settings or
 * among the identities in `used`. Some may have no login.
 */
export function knownHosts(settings: Settings, used: string[] = []): ForgeHost[] {
  const configured = Object.entries(settings.forges ?? {}).flatMap(([key, entry]) => parseHost(key, entry));
  const tenants = [...Object.keys(settings.repos ?? {}), ...used].flatMap(
    (identity) => /^([\w-]+\.ghe\.com)\/[^/]+\//.exec(identity.toLowerCase())?.[1] ?? [],
  );
  const implied = [...new Set(["github.com", process.env.GH_HOST?.toLowerCase() || "github.com", ...tenants])]
    .flatMap((key) => parseHost(key, { kind: "github" }))
    .filter(({ hostname }) => !configured.some((host) => host.hostname === hostname));
  return [...configured, ...implied].map((host) => ({
    kind: host.kind,
    host: host.key,
    api: host.api ?? defaultApi(host, { scheme: "https" }, host.path),
  }));
}

/** What `[forges]` says of a host. */
export function entryOf(host: string, settings: Settings): NonNullable<Settings["forges"]>[string] | undefined {
  return Object.entries(settings.forges ?? {}).find(([key]) => key.toLowerCase() === host)?.[1];
}

/** Whether the user asked for this host. github.com is known without that, and they may have no account there. */
export function isChosen(host: string, settings: Settings): boolean {
  return host !== "github.com" || entryOf(host, settings) !== undefined;
}

/** The repository that a URL names, if its host is a known forge. */
export function addressOf(url: NetworkUrl, settings: Settings): RepoAddress | undefined {
  const hostname = url.hostname.toLowerCase().replace(/^(ssh|www)\.github\.com$/, "github.com");
  const host = pickHost(hostsNamed(hostname, settings), url);
  const found = host && FORGE_TRAITS[host.kind].parsePath(url.segments);
  if (!host || !found) return undefined;
  const { owner, name, subPath } = found;
  return { kind: host.kind, host: host.key, api: host.api ?? defaultApi(host, url, subPath), owner, name };
}
