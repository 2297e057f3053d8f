import type { Settings } from "../../config/settings.ts";
import { ForgeError, type ForgeHost, identityOf, type RepoAddress } from "../../forge/forge.ts";
import { missingScopes } from "../../forge/gitea/scopes.ts";
import { isChosen, knownHosts } from "../../forge/hosts.ts";
import { GITEA_SCOPE_ADVICE, scopeAdvice } from "../../forge/http/failures.ts";
import { findLogin } from "../../forge/login.ts";
import { baseAddress } from "../../forge/remotes.ts";
import { accessTo, type RepoAccess, type TokenOwner, userOn } from "../../forge/repository.ts";
import type { Repo } from "../../repo/repo.ts";
import { broken, type Diagnosis, explained, optional, working } from "./finding.ts";

export const TRY_AGAIN = "Check the network and the forge's address, then try again.";

/** What the token's scopes keep drover from, if anything. */
function examineScopes({ login, scopes }: TokenOwner, host: string, isPublic: boolean): Diagnosis | undefined {
  if (!scopes) return undefined;
  const lacks = (scope: string): string => `${login}'s token for ${host} lacks the ${scope} scope`;
  if (!scopes.includes("repo")) {
    const fix = scopeAdvice(host, "repo");
    return isPublic && scopes.includes("public_repo")
      ? optional(`${lacks("repo")}, so private repositories are hidden.`, fix)
      : broken(`${lacks("repo")}, which pull requests need.`, fix);
  }
  if (scopes.includes("workflow")) return undefined;
  const detail = `${lacks("workflow")}, so it cannot push a change to a workflow, even in a merge of the base.`;
  return optional(detail, scopeAdvice(host, "workflow"));
}

async function examineGiteaScopes(host: ForgeHost): Promise<Diagnosis | undefined> {
  const missing = host.kind === "gitea" ? await missingScopes(host) : [];
  if (missing.length === 0) return undefined;
  const { renewal } = await findLogin(host);
  return broken(`The token for ${host.host} lacks ${missing.join(", ")}.`, `${GITEA_SCOPE_ADVICE} ${renewal}`);
}

/** `access` is set once the forge has answered. */
export async function examineForge({ remotes }: Repo): Promise<Diagnosis & { access?: RepoAccess }> {
  if (!remotes.base) return optional("This repository has no remote.", "Run: git remote add origin URL");
  if (remotes.base.identity.startsWith("/")) {
    return optional(`The remote ${remotes.base.name} is a folder, so no status is posted.`, "Add a remote on a forge.");
  }
  const address = baseAddress(remotes);
  const scopes = examineGiteaScopes(address);
  const [unfit, access, holder] = await Promise.all([
    scopes,
    accessTo(address).catch(async (error: unknown) => (await scopes) ?? Promise.reject(error)),
    // An app's token has no user.
    userOn(address).catch(() => undefined),
  ]);
  if ("state" in access) return access;
  const found = examineRole(access, holder?.login ?? "The token", address, remotes);
  const lacking = found.state === "working" && holder && examineScopes(holder, address.host, access.isPublic);
  return { ...(unfit || lacking || found), access };
}

function examineRole(access: RepoAccess, user: string, address: RepoAddress, remotes: Repo["remotes"]): Diagnosis {
  const { host, owner, name } = address;
  const where = `${owner}/${name} on ${host}`;
  if (access.role === "read") {
    const fork = remotes.all.find((remote) => remote.address?.host === host && remote.identity !== identityOf(address));
    if (fork) return working(`${user} can only read ${where}, so works from a fork and posts no status`);
    const fix = "Add your fork as a remote, or ask for write access.";
    return broken(`${user} can only read ${where}, so no branch can be pushed.`, fix);
  }
  const rights = { admin: "is an admin of", write: "can write to", unknown: "can reach" }[access.role ?? "unknown"];
  return working(`${user} ${rights} ${where}`);
}

async function examineLogin(host: ForgeHost, settings: Settings): Promise<Diagnosis> {
  try {
    const unfit = await examineGiteaScopes(host);
    if (unfit) return unfit;
    const holder = await userOn(host);
    return examineScopes(holder, host.host, true) ?? working(`${holder.login} on ${host.host}`);
  } catch (error) {
    const unused = !isChosen(host.host, settings) && error instanceof ForgeError && error.failure === "no-login";
    return { ...explained(error, TRY_AGAIN), state: unused ? "optional" : "broken" };
  }
}

/** Outside a repository: every forge that a sweep would ask. */
export function examineLogins(settings: Settings): Promise<Diagnosis[]> {
  return Promise.all(knownHosts(settings).map((host) => examineLogin(host, settings)));
}
