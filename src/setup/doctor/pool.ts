import type { PoolSettings } from "../../pool/link.ts";
import { plural } from "../../system/text.ts";
import { type Diagnosis, explained, optional, working } from "./finding.ts";

/** A line for each repository of this machine's key. */
export async function examinePool(pool: PoolSettings): Promise<Diagnosis[]> {
  const { repos } = await (await import("../../pool/status.ts")).readPoolState(pool);
  return repos.map(({ repo, workers, problem }) => {
    if (problem) return explained(new Error(problem), "Start its server, or correct url under [pool].");
    const count = workers.filter(({ compatible }) => compatible).length;
    const detail = `${pool.url} has ${plural(count, "worker")}${repo ? ` for ${repo}` : ""}.`;
    return count > 0 ? working(detail) : optional(detail, "Run: drover worker");
  });
}
