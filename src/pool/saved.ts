// What workers' passes have saved. Each machine keeps a sum of its own, so that none has to read before it writes.
import * as v from "valibot";
import type { CheckResult } from "../config/api.ts";
import type { Memos } from "../store/memos.ts";
import { digest, newId } from "../system/hash.ts";
import type { Link } from "./link.ts";
import { PASSES, read } from "./protocol.ts";

const savedSchema = v.object({ checks: v.number(), ms: v.number() });
export type Saved = v.InferOutput<typeof savedSchema>;

export function addSaved(link: Link, memos: Memos, repo: string, reused: CheckResult[]): void {
  const { id, ...sum } = memos.update<Saved & { id: string }>(digest("saved", link.settings.url, repo), (before) => ({
    id: before?.id ?? newId(),
    checks: (before?.checks ?? 0) + reused.length,
    ms: reused.reduce((ms, { savedMs = 0 }) => ms + savedMs, before?.ms ?? 0),
  }));
  if (link.isUp) link.connection.publish(`$KV.${PASSES}.saved.${id}`, JSON.stringify(sum));
}

export async function totalSaved(link: Link): Promise<Saved> {
  const [keys, bucket] = await Promise.all([link.keysIn(PASSES, "saved."), link.bucket(PASSES)]);
  const entries = await Promise.all(keys.map((key) => bucket.get(key)));
  const sums = entries.flatMap((entry) => read(savedSchema, entry) ?? []);
  return sums.reduce((all, one) => ({ checks: all.checks + one.checks, ms: all.ms + one.ms }), { checks: 0, ms: 0 });
}
