// The commits of a repository that need a status.

import type { Settings } from "../../config/settings.ts";
import type { Forge, RepoAddress } from "../../forge/forge.ts";
import { isChosen, knownHosts } from "../../forge/hosts.ts";
import type { OpenPull, QueuedCommit } from "../../forge/pulls.ts";
import { DroverError } from "../../system/errors.ts";

/** An open pull request's head or, with no `pull`, the merge queue's commit for it. */
export interface Head extends QueuedCommit {
  address: RepoAddress;
  pull?: OpenPull;
}

/** Without a host, it is on the one forge that the user has chosen, or else on github.com. */
export function addressNamed(written: string, settings: Settings): RepoAddress {
  const parts = written.split("/");
  const [owner = "", name = ""] = parts.splice(-2);
  const host = parts.join("/").toLowerCase();
  const known = knownHosts(settings, [written]);
  const chosen = known.filter((one) => isChosen(one.host, settings));
  const [forge, second] = host ? known.filter((one) => one.host === host) : chosen.length > 0 ? chosen : known;
  if (!forge) throw new DroverError(`${host} is not under [forges] in your settings.`);
  if (second) throw new DroverError(`You have several forges, so name its host too, as in "${forge.host}/${written}".`);
  return { ...forge, owner, name };
}

/** The queue's commits come first. */
export async function listHeads(forge: Forge): Promise<Head[]> {
  const { address } = forge;
  const [queued, pulls] = await Promise.all([forge.queuedCommits(), forge.openPulls()]);
  return [
    ...queued.map((commit) => ({ ...commit, address })),
    ...pulls.map((pull) => ({ address, number: pull.number, base: pull.base.branch, sha: pull.head.sha, pull })),
  ];
}

/** Asks the forge again, since a head may have waited long for its turn. */
export async function isCurrent(forge: Forge, { pull, number, base, sha }: Head): Promise<boolean> {
  if (!pull) return (await forge.queuedCommits()).some((commit) => commit.sha === sha);
  const now = await forge.pull(number);
  return now.state === "open" && now.head.sha === sha && now.base.branch === base;
}
