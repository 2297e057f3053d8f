import { type Settings, settingsPath } from "../config/settings.ts";
import type { Clone } from "../git/clone.ts";
import { DroverError } from "../system/errors.ts";
import { capture } from "../system/exec.ts";
import { identityOf, type RepoAddress } from "./forge.ts";
import { addressOf } from "./hosts.ts";
import { commonDirAt } from "./local-repository.ts";
import { RemoteConfig, type Spelling } from "./remote-config.ts";
import type { NetworkUrl } from "./remote-url.ts";
import { parseLocalPath, parseNetworkUrl, withoutCredentials } from "./remote-url.ts";

export interface Remote {
  name: string;
  /** After `insteadOf`, with credentials removed. */
  url: string;
  /** The same for every spelling of one repository: `host/owner/name`, or a local repository's git common folder. */
  identity: string;
  /** Set when the host is a known forge. */
  address?: RepoAddress;
}

export interface Remotes {
  all: Remote[];
  /** Where statuses and pull requests live. */
  base?: Remote;
}

type Location = Pick<Remote, "identity" | "address">;

const PREFERRED_NAMES: readonly string[] = ["upstream", "github", "origin"];

function onForge(address: RepoAddress): Location {
  return { identity: identityOf(address), address };
}

function locator(clone: Clone, settings: Settings, config: RemoteConfig): (text: string) => Promise<Location> {
  const resolveAlias = aliasResolver(config.setting("core.sshcommand"));
  return async (text) => {
    const path = parseLocalPath(text);
    if (path) return { identity: commonDirAt(path, clone) };
    const parsed = parseNetworkUrl(text);
    if (!parsed) return { identity: text };
    const url = addressOf(parsed, settings) ? parsed : await resolveAlias(parsed);
    const address = addressOf(url, settings);
    return address ? onForge(address) : { identity: [url.hostname, ...url.segments].join("/").toLowerCase() };
  };
}

/** gh's default repository can be a fork's parent that has no remote of its own. */
function ghDefault(all: Remote[], config: RemoteConfig): Remote | undefined {
  for (const { name: remoteName, ghResolved } of config.remotes()) {
    const remote = all.find((candidate) => candidate.name === remoteName);
    if (!ghResolved || !remote?.address) continue;
    const [owner, name] = ghResolved.split("/").slice(-2);
    if (!owner || !name) return remote;
    const parent = onForge({ ...remote.address, owner, name });
    const url = remote.url.replace(/[^/:]+\/[^/]+\/*$/, `${owner}/${name}.git`);
    return all.find(({ identity }) => identity === parent.identity) ?? { name: remoteName, url, ...parent };
  }
  return undefined;
}

function pickBase(all: Remote[], config: RemoteConfig): Remote | undefined {
  const named = (name: string): Remote[] => all.filter((remote) => remote.name === name);
  const wanted = config.setting("drover.remote");
  if (wanted) {
    const [chosen] = named(wanted);
    if (chosen) return chosen;
    throw new DroverError(
      `drover.remote is "${withoutCredentials(wanted)}", but there is no such remote. ` +
        "Name one with `git config drover.remote NAME`.",
    );
  }
  const ranked = [...PREFERRED_NAMES.flatMap(named), ...all];
  return ghDefault(all, config) ?? ranked.find(({ address }) => address) ?? ranked[0];
}

async function toRemote(
  locate: (text: string) => Promise<Location>,
  name: string,
  { written, rewritten }: Spelling,
): Promise<Remote> {
  const url = withoutCredentials(rewritten);
  const reached = await locate(url);
  // A forge's repository that is reached through a mirror still has its statuses on the forge.
  const meant = reached.address || written === rewritten ? reached : await locate(withoutCredentials(written));
  return { name, url, ...(meant.address ? meant : reached) };
}

export async function readRemotes(clone: Clone, settings: Settings): Promise<Remotes> {
  const config = await RemoteConfig.read(clone.git);
  const locate = locator(clone, settings, config);
  const all = await Promise.all(config.remotes().map((remote) => toRemote(locate, remote.name, remote)));
  return { all, base: pickBase(all, config) };
}

/** The remotes as a push sees them, each once for every URL that it goes to. `urls` are read as remotes too. */
export function pushRemotes(
  clone: Clone,
  settings: Settings,
  config: RemoteConfig,
  urls: string[] = [],
): Promise<Remote[]> {
  const locate = locator(clone, settings, config);
  return Promise.all(
    config.remotes(urls).flatMap(({ name, pushedTo }) => pushedTo.map((url) => toRemote(locate, name, url))),
  );
}

/** The base repository, for a command that can do nothing without a forge. */
export function baseAddress({ base }: Remotes): RepoAddress {
  if (base?.address) return base.address;
  if (!base) throw new DroverError("This repository has no remote. Add one with `git remote add origin URL`.");
  throw new DroverError(
    `The remote ${base.name} (${base.url}) is not on a known forge. ` +
      `For Gitea, Forgejo or GitHub Enterprise Server, add its host under [forges] in ${settingsPath()}.`,
  );
}

const TIMEOUT_MS = 3000;

export type AliasResolver = (url: NetworkUrl) => Promise<NetworkUrl>;

/** Replaces an ssh alias by the host that the user's ssh configuration gives it. `ssh -G` connects to nothing. */
function aliasResolver(configuredCommand: string | undefined): AliasResolver {
  // Git's own ssh command may name another configuration file.
  const command = process.env.GIT_SSH_COMMAND || configuredCommand;
  const ssh = command ? ["sh", "-c", `${command} "$@"`, "ssh"] : ["ssh"];
  const answers = new Map<string, Promise<string>>();

  return async (url) => {
    const destination = url.user ? `${url.user}@${url.hostname}` : url.hostname;
    if (url.scheme !== "ssh" || destination.startsWith("-")) return url;
    const answer =
      answers.get(destination) ??
      capture([...ssh, "-G", destination], { timeout: TIMEOUT_MS }).then(({ stdout }) => stdout);
    answers.set(destination, answer);
    const settings = await answer;
    const port = url.port || (settings.match(/^port (?!22$)(\d+)$/m)?.[1] ?? "");
    return { ...url, hostname: settings.match(/^hostname (\S+)$/m)?.[1] ?? url.hostname, port };
  };
}
