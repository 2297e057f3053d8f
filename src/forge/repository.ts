import { ForgeError, type RepoAddress } from "./forge.ts";
import type { Gateway } from "./http/gateway.ts";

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
