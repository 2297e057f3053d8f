// Gitea's search gives little more than numbers, so each pull request is read in full.

import * as v from "valibot";
import { ForgeError, type RepoAddress } from "../forge.ts";
import { Gateway } from "../http/gateway.ts";
import { fingerprintOf, holdsConfig, type ListedPull, overall, type PullListing } from "../listing.ts";
import type { Login } from "../login.ts";
import { fewAtOnce, once } from "../requests.ts";
import { Gitea } from "./gitea.ts";
import { snapshotOf } from "./snapshot.ts";

const foundJson = v.object({
  id: v.number(),
  number: v.number(),
  updated_at: v.string(),
  repository: v.object({ owner: v.string(), name: v.string() }),
});
type FoundJson = v.InferOutput<typeof foundJson>;

const PULLS_AT_ONCE = 4;

async function hasConfig(gateway: Gateway, sha: string): Promise<boolean> {
  return holdsConfig(
    await gateway.read(v.array(v.object({ name: v.string() })), "GET /repos/{owner}/{repo}/contents", { ref: sha }),
  );
}

/** Undefined for one that has ended since the search. */
async function summarize(
  gateway: Gateway,
  { number, updated_at }: FoundJson,
  configs: Map<string, Promise<boolean>>,
): Promise<ListedPull | undefined> {
  const pulls = new Gitea(gateway);
  const json = await pulls.json(number);
  if (json.state !== "open") return undefined;
  const { pull, baseSha, checks, discussion } = await snapshotOf(gateway, pulls, json);
  const { title, url, draft, head, labels } = pull;
  // Gitea calls no draft mergeable.
  const unmergeable = draft ? null : true;
  return {
    address: gateway.address,
    ...{ number, title, url, draft, updatedAt: Date.parse(updated_at), headSha: head.sha, baseSha },
    checks: overall(checks),
    conflicting: json.mergeable ? false : unmergeable,
    hasConfig: await once(configs, baseSha, () => hasConfig(gateway, baseSha)),
    fingerprint: fingerprintOf(checks, head.sha, baseSha, draft, labels.toSorted(), discussion),
  };
}

export async function listPulls(account: RepoAddress, login: Login, since: number): Promise<PullListing> {
  const search = { type: "pulls", state: "open", created: true, since: new Date(Math.max(0, since)).toISOString() };
  const found = await new Gateway(account, login).list(v.array(foundJson), "GET /repos/issues/search", search);
  const configs = new Map<string, Promise<boolean>>();
  let complete = true;
  let outage: unknown;
  const read = async (item: FoundJson): Promise<ListedPull | undefined> => {
    if (outage) return undefined;
    const { owner, name } = item.repository;
    return summarize(new Gateway({ ...account, owner, name }, login), item, configs).catch((error) => {
      if (!(error instanceof ForgeError) || error.failure === "unreachable" || error.retryAt) outage = error;
      complete = false;
      return undefined;
    });
  };
  const summaries = await fewAtOnce([...new Map(found.map((item) => [item.id, item])).values()], read, PULLS_AT_ONCE);
  if (outage) throw outage;
  return { pulls: summaries.flatMap((pull) => pull ?? []).sort((a, b) => b.updatedAt - a.updatedAt), complete };
}
