// Gitea's search gives little more than numbers and times. A pull request is read in full when the search or a probe
// shows a change, and is otherwise listed as it is remembered.

import * as v from "valibot";
import { digest } from "../../system/hash.ts";
import { ForgeError, type RepoAddress } from "../forge.ts";
import { Gateway } from "../http/gateway.ts";
import { fingerprintOf, holdsConfig, overall, type PullListing, type Recalled } from "../listing.ts";
import type { Login } from "../login.ts";
import { fewAtOnce, once } from "../requests.ts";
import { listCounted } from "./counted.ts";
import { Gitea } from "./gitea.ts";
import { changedAmong, chooseProbes, type Probe, SETTLES_MS } from "./probes.ts";
import { type KnownPull, recall, remember, repoOf } from "./remembered.ts";
import { snapshotOf } from "./snapshot.ts";

const foundJson = v.object({
  id: v.number(),
  number: v.number(),
  html_url: v.string(),
  updated_at: v.string(),
  // A deleted comment and a renamed label show only in these.
  comments: v.number(),
  labels: v.nullish(v.array(v.object({ name: v.string() }))),
  repository: v.object({ owner: v.string(), name: v.string() }),
});
type FoundJson = v.InferOutput<typeof foundJson>;

const PULLS_AT_ONCE = 4;

/** What the reads of one listing share. */
interface Round {
  now: number;
  serverTime: number;
  configs: Map<string, Promise<boolean>>;
}

async function hasConfig(gateway: Gateway, sha: string): Promise<boolean> {
  return holdsConfig(
    await gateway.read(v.array(v.object({ name: v.string() })), "GET /repos/{owner}/{repo}/contents", { ref: sha }),
  );
}

/** Undefined for one that has ended since the search. */
async function readInFull(
  gateway: Gateway,
  found: FoundJson,
  before: KnownPull | undefined,
  { now, serverTime, configs }: Round,
): Promise<KnownPull | undefined> {
  const pulls = new Gitea(gateway);
  const json = await pulls.json(found.number);
  if (json.state !== "open") return undefined;
  const { pull, baseSha, checks, discussion } = await snapshotOf(gateway, pulls, json);
  const { number, title, url, draft, head, labels } = pull;
  const updatedAt = Date.parse(found.updated_at);
  const checksDigest = fingerprintOf(checks);
  const checksChangedAt = before && before.checksDigest !== checksDigest ? now : (before?.stirredAt ?? 0);
  // Gitea calls no draft mergeable.
  const unmergeable = draft ? null : true;
  return {
    ...found.repository,
    stamp: serverTime - updatedAt < SETTLES_MS ? null : digest(found),
    readAt: serverTime,
    stirredAt: Math.min(now, Math.max(now - (serverTime - updatedAt), checksChangedAt)),
    askedAt: { checks: now, base: now, comments: now, reviews: now },
    base: pull.base.branch,
    running: checks.some(({ state }) => state === "pending"),
    hasComments: discussion.comments.length > 0,
    hasReviews: discussion.reviews.length > 0,
    checksDigest,
    discussionDigest: digest(discussion),
    listed: {
      ...{ number, title, url, draft, updatedAt, headSha: head.sha, baseSha },
      checks: overall(checks),
      conflicting: json.mergeable ? false : unmergeable,
      hasConfig: await once(configs, baseSha, () => hasConfig(gateway, baseSha)),
      fingerprint: fingerprintOf(checks, head.sha, pull.base.branch, baseSha, draft, labels.toSorted(), discussion),
    },
  };
}

/** Trouble that the next request would meet too. */
function endsListing(error: unknown): boolean {
  return !(error instanceof ForgeError) || error.failure === "unreachable" || error.retryAt !== undefined;
}

export async function listPulls(
  account: RepoAddress,
  login: Login,
  since: number,
  { memos }: Recalled,
): Promise<PullListing> {
  const now = Date.now();
  const last = recall(memos, account.host);
  const search = { type: "pulls", state: "open", created: true };
  const route = "GET /repos/issues/search";
  const { items, serverTime } = await listCounted(new Gateway(account, login), v.array(foundJson), route, search);
  // The server's times are whole seconds.
  const { recent = [], old } = Object.groupBy(items, ({ updated_at }) =>
    Date.parse(updated_at) + 1000 > since ? "recent" : "old",
  );
  const found = new Map(recent.map((item) => [item.id, item]));
  const round: Round = { now, serverTime, configs: new Map() };

  const current = new Set<KnownPull>();
  const busyRepos = new Set<string>();
  for (const [id, pull] of last.pulls) {
    if (found.has(id) && pull.stamp === digest(found.get(id))) current.add(pull);
    else busyRepos.add(repoOf(pull));
  }

  let complete = true;
  let outage: unknown;
  const gatewayTo = ({ owner, name }: FoundJson["repository"]): Gateway =>
    new Gateway({ ...account, owner, name }, login);
  const ask = async (probe: Probe): Promise<void> => {
    if (outage) return;
    try {
      for (const pull of await changedAmong(gatewayTo(probe.pulls[0]), probe, serverTime - now)) current.delete(pull);
      for (const pull of probe.pulls) pull.askedAt[probe.kind] = now;
    } catch (error) {
      if (endsListing(error)) outage = error;
      else for (const pull of probe.pulls) current.delete(pull);
    }
  };
  await fewAtOnce(chooseProbes([...current], { now, lastAt: last.at, busyRepos }), ask);

  const pulls = new Map<number, KnownPull>();
  const read = async (item: FoundJson): Promise<void> => {
    const before = last.pulls.get(item.id);
    if (before && current.has(before)) return void pulls.set(item.id, before);
    if (outage) return;
    try {
      const pull = await readInFull(gatewayTo(item.repository), item, before, round);
      if (pull) pulls.set(item.id, pull);
    } catch (error) {
      if (endsListing(error)) outage = error;
      complete = false;
    }
  };
  await fewAtOnce([...found.values()], read, PULLS_AT_ONCE);
  // Also in an outage, so that a listing which meets a rate limit goes on from there.
  remember(memos, account.host, { at: now, pulls });
  if (outage) throw outage;

  const all = [...pulls.values()].map(({ owner, name, listed }) => ({
    address: { ...account, owner, name },
    ...listed,
  }));
  return {
    pulls: all.sort((a, b) => b.updatedAt - a.updatedAt),
    complete,
    older: old?.map(({ html_url }) => html_url),
  };
}
