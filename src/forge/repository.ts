import type { ForgeHost } from "./forge.ts";
import { ForgeError, type RepoAddress } from "./forge.ts";
import { Gateway } from "./http/gateway.ts";
import { findLogin } from "./login.ts";

export interface Repository {
  default_branch: string;
  permissions?: { admin: boolean; push: boolean };
  /** Gitea only. */
  empty?: boolean;
  allow_merge_commits?: boolean;
  allow_squash_merge?: boolean;
  allow_rebase?: boolean;
}

export async function readRepository(gateway: Gateway): Promise<Repository> {
  return (await gateway.request<Repository>("GET /repos/{owner}/{repo}")).data;
}

export function noSuchBranch({ host, owner, name }: RepoAddress, branch: string): ForgeError {
  const fix = "Restore it, or give the pull request another base.";
  return new ForgeError("refused", `${owner}/${name} on ${host} has no branch ${branch}. ${fix}`);
}

export function notAnAdmin({ host, owner, name }: RepoAddress): ForgeError {
  const message = `Only an admin of ${owner}/${name} on ${host} can change its branch rules. Use an admin's token.`;
  return new ForgeError("refused", message);
}

// What the user's token is good for. Each question is asked once, so that an outage is reported at once.

export interface Access {
  /** Unknown for an app's token. */
  role: "admin" | "write" | "read" | undefined;
  defaultBranch: string;
  /** Gitea only: nothing has been pushed yet. */
  empty: boolean;
}

export async function userOn(host: ForgeHost): Promise<string> {
  const gateway = new Gateway({ ...host, owner: "", name: "" }, await findLogin(host));
  return (await gateway.attempt<{ login: string }>("GET /user")).data.login;
}

export async function accessTo(address: RepoAddress): Promise<Access> {
  const gateway = new Gateway(address, await findLogin(address));
  const { data } = await gateway.attempt<Repository>("GET /repos/{owner}/{repo}");
  const role = data.permissions && (data.permissions.admin ? "admin" : data.permissions.push ? "write" : "read");
  return { role, defaultBranch: data.default_branch, empty: data.empty ?? false };
}
