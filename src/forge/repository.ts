import * as v from "valibot";
import type { ForgeHost } from "./forge.ts";
import { ForgeError, type RepoAddress } from "./forge.ts";
import { parsedAnswer, scopesIn } from "./http/failures.ts";
import { Gateway } from "./http/gateway.ts";
import { findLogin, type Login } from "./login.ts";

export const permissionsJson = v.nullish(v.object({ admin: v.boolean(), push: v.boolean(), pull: v.boolean() }));

type Role = "admin" | "write" | "read";

/** The user's, whatever their token may do. An app has none: GitHub denies it all three. */
export function roleIn(permissions: v.InferOutput<typeof permissionsJson>): Role | undefined {
  if (permissions?.admin) return "admin";
  if (permissions?.push) return "write";
  return permissions?.pull ? "read" : undefined;
}

const repositoryJson = v.object({
  default_branch: v.string(),
  permissions: permissionsJson,
  private: v.nullish(v.boolean()),
  /** Gitea only. */
  empty: v.nullish(v.boolean()),
  allow_merge_commits: v.nullish(v.boolean()),
  allow_squash_merge: v.nullish(v.boolean()),
  allow_rebase: v.nullish(v.boolean()),
});
export type Repository = v.InferOutput<typeof repositoryJson>;

export const userJson = v.object({ login: v.string() });

export function readRepository(gateway: Gateway): Promise<Repository> {
  return gateway.read(repositoryJson, "GET /repos/{owner}/{repo}");
}

export function readRepositoryAtOnce(gateway: Gateway): Promise<Repository> {
  return gateway.readAtOnce(repositoryJson, "GET /repos/{owner}/{repo}");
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

export interface RepoAccess {
  /** Unknown for an app's token. */
  role: Role | undefined;
  defaultBranch: string;
  isPublic: boolean;
  /** Gitea only: nothing has been pushed yet. */
  empty: boolean;
}

export interface TokenOwner {
  login: string;
  /** Unknown on Gitea, and for a fine-grained token. */
  scopes?: string[];
}

export async function userOn(host: ForgeHost, login?: Login): Promise<TokenOwner> {
  const gateway = new Gateway({ ...host, owner: "", name: "" }, login ?? (await findLogin(host)));
  const { data, headers } = await gateway.attempt("GET /user");
  return { ...parsedAnswer(userJson, data, gateway.address, "GET /user"), scopes: scopesIn(headers) };
}

export async function accessTo(address: RepoAddress): Promise<RepoAccess> {
  const gateway = new Gateway(address, await findLogin(address));
  const data = await readRepositoryAtOnce(gateway);
  return {
    role: roleIn(data.permissions),
    defaultBranch: data.default_branch,
    isPublic: data.private === false,
    empty: data.empty ?? false,
  };
}
