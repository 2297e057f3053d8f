// Each adapter's code is loaded by the command that needs it. A check posts statuses and nothing else.

import type { CommitStatus, Forge, ForgeHost, ForgeKind, RepoAddress } from "./forge.ts";
import type { KeptAnswers } from "./http/etags.ts";
import type { Gateway } from "./http/gateway.ts";
import type { PullListing, Recalled } from "./listing.ts";
import type { Login } from "./login.ts";
import { findLogin } from "./login.ts";

type Poster = (gateway: Gateway, sha: string, status: CommitStatus) => Promise<void>;
type Lister = (account: RepoAddress, login: Login, since: number, recalled: Recalled) => Promise<PullListing>;

interface Adapter {
  forge(): Promise<new (gateway: Gateway) => Forge>;
  poster(): Promise<Poster>;
  lister(): Promise<Lister>;
}

const ADAPTERS: Record<ForgeKind, Adapter> = {
  github: {
    forge: async () => (await import("./github/github.ts")).GitHub,
    poster: async () => (await import("./github/post-status.ts")).postStatus,
    lister: async () => (await import("./github/listing.ts")).listPulls,
  },
  gitea: {
    forge: async () => (await import("./gitea/gitea.ts")).Gitea,
    poster: async () => (await import("./gitea/post-status.ts")).postStatus,
    lister: async () => (await import("./gitea/listing.ts")).listPulls,
  },
};

async function gatewayTo(address: RepoAddress, kept?: KeptAnswers): Promise<Gateway> {
  const [login, { Gateway }] = await Promise.all([findLogin(address), import("./http/gateway.ts")]);
  return new Gateway(address, login, kept);
}

/**
 * Finds the host's token and sends nothing yet. Keep the result: finding a token may start `gh`.
 * `kept` lets it reuse the answers that an earlier connection got, once the forge says that they still hold.
 */
export async function connect(address: RepoAddress, kept?: KeptAnswers): Promise<Forge> {
  const [gateway, Adapter] = await Promise.all([gatewayTo(address, kept), ADAPTERS[address.kind].forge()]);
  return new Adapter(gateway);
}

export async function connectForStatuses(address: RepoAddress): Promise<Pick<Forge, "postStatus">> {
  const [gateway, post] = await Promise.all([gatewayTo(address), ADAPTERS[address.kind].poster()]);
  return { postStatus: (sha, status) => post(gateway, sha, status) };
}

/** The user's open pull requests that were updated at or after `since`, in epoch milliseconds. */
export async function listMyPulls(
  { kind, host, api }: ForgeHost,
  since: number,
  recalled: Recalled = {},
): Promise<PullListing> {
  const login = await findLogin({ kind, host, api });
  return (await ADAPTERS[kind].lister())({ kind, host, api, owner: "", name: "" }, login, since, recalled);
}
