// What a forge tells of the user, with no repository in mind.
import type { ForgeHost } from "./forge.ts";
import { findLogin } from "./login.ts";
import type { PullListing } from "./summary.ts";

export { knownHosts } from "./hosts.ts";
export type { PullListing, PullSummary } from "./summary.ts";

/** The user's open pull requests that were updated at or after `since`, in epoch milliseconds. */
export async function listMyPulls({ kind, host, api }: ForgeHost, since: number): Promise<PullListing> {
  const login = await findLogin({ kind, host, api });
  const { listPulls } = await (kind === "github" ? import("./github/listing.ts") : import("./gitea/listing.ts"));
  return listPulls({ kind, host, api, owner: "", name: "" }, login, since);
}
