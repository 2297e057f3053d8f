import type { Settings } from "../../config/settings.ts";
import { ForgeError, type ForgeHost, identityOf } from "../../forge/forge.ts";
import { isChosen, knownHosts } from "../../forge/hosts.ts";
import { baseAddress } from "../../forge/remotes.ts";
import { accessTo, type RepoAccess, userOn } from "../../forge/repository.ts";
import type { Repo } from "../../repo/repo.ts";
import { broken, type Diagnosis, explained, optional, working } from "./finding.ts";

export const TRY_AGAIN = "Check the network and the forge's address, then try again.";

/** `access` is set once the forge has answered. */
export async function examineForge({ remotes }: Repo): Promise<Diagnosis & { access?: RepoAccess }> {
  if (!remotes.base) return optional("This repository has no remote.", "Run: git remote add origin URL");
  if (remotes.base.identity.startsWith("/")) {
    return optional(`The remote ${remotes.base.name} is a folder, so no status is posted.`, "Add a remote on a forge.");
  }
  const address = baseAddress(remotes);
  const { host, owner, name } = address;
  // An app's token has no user.
  const [access, user] = await Promise.all([accessTo(address), userOn(address).catch(() => "The token")]);
  const where = `${owner}/${name} on ${host}`;
  if (access.role === "read") {
    const fork = remotes.all.find((remote) => remote.address?.host === host && remote.identity !== identityOf(address));
    if (fork) return { ...working(`${user} can only read ${where}, so works from a fork and posts no status`), access };
    const fix = "Add your fork as a remote, or ask for write access.";
    return { ...broken(`${user} can only read ${where}, so no branch can be pushed.`, fix), access };
  }
  const rights = { admin: "is an admin of", write: "can write to", unknown: "can reach" }[access.role ?? "unknown"];
  return { ...working(`${user} ${rights} ${where}`), access };
}

async function examineLogin(host: ForgeHost, settings: Settings): Promise<Diagnosis> {
  try {
    return working(`${await userOn(host)} on ${host.host}`);
  } catch (error) {
    const unused = !isChosen(host.host, settings) && error instanceof ForgeError && error.failure === "no-login";
    return { ...explained(error, TRY_AGAIN), state: unused ? "optional" : "broken" };
  }
}

/** Outside a repository: every forge that a sweep would ask. */
export function examineLogins(settings: Settings): Promise<Diagnosis[]> {
  return Promise.all(knownHosts(settings).map((host) => examineLogin(host, settings)));
}
