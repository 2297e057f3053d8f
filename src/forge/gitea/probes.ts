// A status, a push to the base, an edited comment and a deleted review leave a pull request's `updated_at` as it was.
// A probe is a cheap question about one such thing. Probes take turns, so that a listing asks only a few.

import * as v from "valibot";
import { digest } from "../../system/hash.ts";
import { MINUTE_MS } from "../../system/time.ts";
import type { Gateway } from "../http/gateway.ts";
import { fingerprintOf } from "../listing.ts";
import { ISSUES } from "../rest-forge.ts";
import { glanceAtChecks } from "./checks.ts";
import { listCounted } from "./counted.ts";
import { readDiscussion } from "./discussion.ts";
import { type KnownPull, repoOf } from "./remembered.ts";
import { readTip } from "./rules.ts";

const STALEST_MS = 10 * MINUTE_MS;
/** Checks start some time after a push, and one after another. */
const LIVELY_MS = 10 * MINUTE_MS;
/** A listing asks this many even if fewer are due, so that a handful of pull requests are always up to date. */
const LEAST_PROBES = 22;
/** Gitea's times are whole seconds, and it takes them a moment before a change shows. */
export const SETTLES_MS = 2000;

type Kind = keyof KnownPull["askedAt"];

export interface Probe {
  kind: Kind;
  /** Those that it answers for, all in one repository. */
  pulls: [KnownPull, ...KnownPull[]];
  askedAt: number;
}

export interface Moment {
  now: number;
  /** When the listing before this one began. */
  lastAt: number;
  /** Where a pull request has changed or ended, which may have moved the base of others. */
  busyRepos: Set<string>;
}

/** Pull requests with the same key share a probe, and one with none needs none. */
const SHARED_BY: Record<Kind, (pull: KnownPull) => string | false> = {
  base: (pull) => `${repoOf(pull)} ${pull.base}`,
  comments: (pull) => pull.hasComments && repoOf(pull),
  checks: (pull) => pull.listed.url,
  reviews: (pull) => pull.hasReviews && pull.listed.url,
};

function allProbes(known: KnownPull[]): Probe[] {
  return (Object.keys(SHARED_BY) as Kind[]).flatMap((kind) =>
    [...Map.groupBy(known.filter(SHARED_BY[kind]), SHARED_BY[kind]).values()].map((pulls) => ({
      kind,
      pulls: pulls as Probe["pulls"],
      askedAt: Math.min(...pulls.map(({ askedAt }) => askedAt[kind])),
    })),
  );
}

/** Those that cannot wait for the next listing, and then those that have waited longest. */
export function chooseProbes(known: KnownPull[], { now, lastAt, busyRepos }: Moment): Probe[] {
  const nextAt = now + Math.max(now - lastAt, MINUTE_MS);
  const isDue = ({ kind, pulls: [pull], askedAt }: Probe): boolean =>
    nextAt - askedAt > STALEST_MS ||
    // The clock has been set back.
    askedAt > now ||
    (kind === "checks" && (pull.running || now - pull.stirredAt < LIVELY_MS)) ||
    (kind === "base" && busyRepos.has(repoOf(pull)));
  const probes = allProbes(known).sort((a, b) => a.askedAt - b.askedAt);
  const due = probes.filter(isDue);
  return [...due, ...probes.filter((probe) => !isDue(probe)).slice(0, Math.max(0, LEAST_PROBES - due.length))];
}

const commentJson = v.object({ pull_request_url: v.string(), updated_at: v.string() });

async function withEditedComments(gateway: Gateway, { pulls, askedAt }: Probe, skewMs: number): Promise<KnownPull[]> {
  const since = new Date(Math.max(0, askedAt + skewMs - MINUTE_MS)).toISOString();
  const { items } = await listCounted(gateway, v.array(commentJson), `GET ${ISSUES}/comments`, { since });
  const byNumber = Map.groupBy(items, ({ pull_request_url: url }) => Number(url.split("/").at(-1)));
  return pulls.filter(({ listed, readAt }) =>
    byNumber.get(listed.number)?.some(({ updated_at }) => Date.parse(updated_at) > readAt - SETTLES_MS),
  );
}

/** Which of its pull requests have changed. `skewMs` is how far the server's clock is ahead. */
export async function changedAmong(gateway: Gateway, probe: Probe, skewMs: number): Promise<KnownPull[]> {
  const { kind, pulls } = probe;
  const [{ base, listed, checksDigest, discussionDigest }] = pulls;
  if (kind === "comments") return withEditedComments(gateway, probe, skewMs);
  if (kind === "base") {
    const tip = await readTip(gateway, base);
    return pulls.filter((pull) => pull.listed.baseSha !== tip);
  }
  const isSame =
    kind === "checks"
      ? fingerprintOf(await glanceAtChecks(gateway, listed.headSha)) === checksDigest
      : digest(await readDiscussion(gateway, listed.number)) === discussionDigest;
  return isSame ? [] : pulls;
}
