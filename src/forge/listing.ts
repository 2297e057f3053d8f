import type { Memos } from "../store/memos.ts";
import type { RepoAddress } from "./forge.ts";
import type { HostedCheck } from "./progress.ts";

/** Enough of a pull request to tell whether it needs a closer look. */
export interface ListedPull {
  address: RepoAddress;
  number: number;
  title: string;
  url: string;
  draft: boolean;
  /** Epoch milliseconds. */
  updatedAt: number;
  headSha: string;
  /** The base branch's tip now. */
  baseSha: string;
  /** A cancelled check counts as failed. */
  checks: "none" | "pending" | "passed" | "failed";
  /** Null while the forge does not know. */
  conflicting: boolean | null;
  /** Whether the base branch has a config of drover's. */
  hasConfig: boolean;
  /** Changes with the head, the base's tip, any check, the discussion, labels, the draft flag and the queue. */
  fingerprint: string;
}

export type ListingMemos = Pick<Memos, "get" | "set">;

/** What earlier listings have learnt, in this process or another. */
export interface Recalled {
  pageSize?: number;
  memos?: ListingMemos;
}

export interface PullListing {
  /** The most recently updated first. */
  pulls: ListedPull[];
  /** False when the forge hid some or failed to load them. One that is missing may then still be open. */
  complete: boolean;
  /** The URLs of open ones that have not been updated since the given time, as far as they came with the others. */
  older?: string[];
  /** What the token is not shown, each with its remedy. */
  hidden?: string[];
  /** Set when the page size that it began with proved too heavy, to the one that worked. */
  pageSize?: number;
}

export function overall(checks: Pick<HostedCheck, "state" | "skipped">[]): ListedPull["checks"] {
  if (checks.every(({ skipped }) => skipped)) return "none";
  if (checks.some(({ state }) => state === "failed" || state === "cancelled")) return "failed";
  return checks.every(({ state }) => state === "passed") ? "passed" : "pending";
}

export function holdsConfig(entries: { name: string }[]): boolean {
  return entries.some(({ name }) => /^(drover\.toml|(drover|local-check)\.config\.ts)$/.test(name));
}

/** Checks come in no dependable order. */
export function fingerprintOf(checks: HostedCheck[], ...facts: unknown[]): string {
  const states = checks.map(({ id, state }) => `${id} ${state}`).sort();
  return Bun.SHA256.hash(JSON.stringify([states, facts]), "hex").slice(0, 32);
}
