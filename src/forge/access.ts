// What the user's token is good for. Each question is asked once, so that an outage is reported at once.
import type { ForgeHost, RepoAddress } from "./forge.ts";
import { Gateway } from "./http/gateway.ts";
import { findLogin } from "./login.ts";
import type { Repository } from "./repository.ts";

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
