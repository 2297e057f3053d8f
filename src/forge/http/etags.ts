// GitHub charges no quota for a conditional request that it answers with 304. Gitea sends no ETags.

import type { Memos } from "../../store/memos.ts";
import { type HttpAnswer, unless } from "./failures.ts";

export type KeptAnswers = Pick<Memos, "get" | "set">;

/** Sends a GET with these further parameters. */
type Send = (conditions: { headers?: Record<string, string> }) => Promise<HttpAnswer>;

/** A full page may gain a next one without changing. */
const FULL_PAGE = 100;

export function keptInMemory(): KeptAnswers {
  const kept = new Map<string, unknown>();
  return { get: <Value>(key: string) => kept.get(key) as Value, set: (key, value) => void kept.set(key, value) };
}

export function etagOf({ headers }: HttpAnswer): string | undefined {
  return headers.etag?.toString();
}

/** Nothing, if the answer is still the one that had this ETag. */
export function sendIfChanged(send: Send, etag: string | undefined): Promise<HttpAnswer | undefined> {
  return etag ? unless([304], send({ headers: { "if-none-match": etag } })) : send({});
}

/** The forge is asked every time, so a kept answer is as fresh as a new one. */
export async function keptOrNew(send: Send, kept: KeptAnswers, key: string): Promise<HttpAnswer> {
  const last = kept.get<{ etag: string; data: unknown }>(key);
  const answer = await sendIfChanged(send, last?.etag);
  if (!answer) return { status: 200, headers: {}, data: last?.data };
  const [etag, { data }] = [etagOf(answer), answer];
  if (etag && !(Array.isArray(data) && data.length >= FULL_PAGE)) kept.set(key, { etag, data });
  return answer;
}
