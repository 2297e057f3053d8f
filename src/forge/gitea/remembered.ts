// What one listing leaves for the next.

import * as v from "valibot";
import type { ListingMemos } from "../listing.ts";

const knownJson = v.object({
  /** What the search said of it. Null if a change in the same second would not show there. */
  stamp: v.nullable(v.string()),
  /** When it was read in full, by the server's clock. The other times are by this machine's. */
  readAt: v.number(),
  /** When it was last updated, or its checks last changed. */
  stirredAt: v.number(),
  /** When each probe last found it unchanged. */
  askedAt: v.object({ checks: v.number(), base: v.number(), comments: v.number(), reviews: v.number() }),
  owner: v.string(),
  name: v.string(),
  base: v.string(),
  running: v.boolean(),
  hasComments: v.boolean(),
  hasReviews: v.boolean(),
  checksDigest: v.string(),
  discussionDigest: v.string(),
  listed: v.object({
    number: v.number(),
    title: v.string(),
    url: v.string(),
    draft: v.boolean(),
    updatedAt: v.number(),
    headSha: v.string(),
    baseSha: v.string(),
    checks: v.picklist(["none", "pending", "passed", "failed"]),
    conflicting: v.nullable(v.boolean()),
    hasConfig: v.boolean(),
    fingerprint: v.string(),
  }),
});
export type KnownPull = v.InferOutput<typeof knownJson>;

const memoJson = v.object({ at: v.number(), pulls: v.array(v.tuple([v.number(), knownJson])) });

export interface Remembered {
  at: number;
  /** By the id that the search gives. */
  pulls: Map<number, KnownPull>;
}

/** A memo in another format counts as none, and everything is read afresh. */
export function recall(memos: ListingMemos | undefined, host: string): Remembered {
  const memo = v.safeParse(memoJson, memos?.get(`gitea-listing:${host}`));
  return memo.success ? { at: memo.output.at, pulls: new Map(memo.output.pulls) } : { at: 0, pulls: new Map() };
}

export function remember(memos: ListingMemos | undefined, host: string, { at, pulls }: Remembered): void {
  memos?.set(`gitea-listing:${host}`, { at, pulls: [...pulls] });
}

export function repoOf({ owner, name }: Pick<KnownPull, "owner" | "name">): string {
  return `${owner}/${name}`;
}
