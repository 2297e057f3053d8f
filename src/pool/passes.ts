// Passes that the whole team reuses. Only workers write one, and anyone's later failure cancels it.
import type { KV } from "@nats-io/kv";
import * as v from "valibot";
import { withGivers } from "../check/config/graph.ts";
import type { Plan, PlannedCheck } from "../check/config/plan.ts";
import type { Reads } from "../check/reuse/reads.ts";
import { isGreen } from "../check/schedule.ts";
import type { CheckResult, ToolResult } from "../config/api.ts";
import { toolsSchema } from "../run/result.ts";
import { digest } from "../system/hash.ts";
import { DAY_MS } from "../system/time.ts";
import type { Failures } from "./failures.ts";
import { PROTOCOL, read } from "./protocol.ts";
import { keysWith, type Opened, type PassSources, union } from "./shared-keys.ts";

const passSchema = v.strictObject({
  worker: v.object({ name: v.string(), tools: toolsSchema }),
  durationMs: v.number(),
  /** The bucket's revision as its run began. A failure with a higher one cancels it. */
  since: v.number(),
});
type Pass = v.InferOutput<typeof passSchema>;

const readsSchema = v.strictObject({ opened: v.array(v.string()), used: v.array(v.string()) });

interface Standing {
  key: string;
  pass?: Pass;
  /** The revision of a failure that no pass has followed. */
  failure?: number;
}

/** What a function or a variable says holds only for the machine that was asked. */
function isShareable({ checks }: Plan, check: PlannedCheck): boolean {
  const chain = withGivers(checks, (one) => one === check);
  return !checks.some(({ index, hasKey, hasSkip, env }) => chain.has(index) && (hasKey || hasSkip || env.length > 0));
}

const today = (): number => Math.floor(Date.now() / DAY_MS);

export class SharedPasses {
  private constructor(
    private readonly bucket: KV,
    private readonly sources: PassSources,
    /** A check's key covers that. */
    private readonly opened: Map<PlannedCheck, Opened | undefined>,
    private readonly standings: Map<PlannedCheck, Standing>,
  ) {}

  static async open(bucket: KV, sources: PassSources, failures: Failures): Promise<SharedPasses> {
    await failures.send(bucket);
    const checks = sources.wanted.filter(({ inputs }) => inputs);
    if (checks.length === 0) return new SharedPasses(bucket, sources, new Map(), new Map());
    const records = await Promise.all(checks.map((check) => bucket.get(readsName(sources, check))));
    const opened = new Map(checks.map((check, at) => [check, read(readsSchema, records[at] ?? null)]));
    const keys = await keysWith(sources, opened, today());
    const standings = checks.map(async (check): Promise<[PlannedCheck, Standing]> => {
      const key = await keys.of(check);
      const [passed, failure] = await Promise.all([bucket.get(`pass.${key}`), failures.revisionOf(check, bucket)]);
      const pass = read(passSchema, passed);
      return [check, pass && pass.since >= (failure ?? 0) ? { key, pass } : { key, failure }];
    });
    return new SharedPasses(bucket, sources, opened, new Map(await Promise.all(standings)));
  }

  keyOf(check: PlannedCheck): string | undefined {
    return this.standings.get(check)?.key;
  }

  /** Its result, where a worker's pass stands in for running it. */
  reused(check: PlannedCheck): CheckResult | undefined {
    const { key, pass } = this.standings.get(check) ?? {};
    return (
      pass && { name: check.name, outcome: "reused", durationMs: 0, key, savedMs: pass.durationMs, worker: pass.worker }
    );
  }

  /** Whether it has failed somewhere since it last ran here, so that this machine's own pass is cancelled too. */
  isInDoubt(check: PlannedCheck): boolean {
    const { key, failure } = this.standings.get(check) ?? {};
    return failure !== undefined && this.sources.memos.get(digest("ran after failure", key)) !== failure;
  }

  /** Takes in the results of checks that ran on this machine. */
  noteRan(results: CheckResult[]): void {
    for (const [{ index }, { key, failure }] of this.standings)
      if (failure && results[index]?.outcome === "passed")
        this.sources.memos.set(digest("ran after failure", key), failure);
  }

  /** For a worker. `since` is the bucket's revision from before its checks began. */
  async publish(
    results: CheckResult[],
    reads: Reads,
    worker: { name: string; tools: ToolResult[] },
    since: number,
  ): Promise<void> {
    const { bucket, sources } = this;
    const green = [...this.standings.keys()].filter(
      (check) => isGreen(results[check.index]) && results[check.index]?.key && isShareable(sources.config.plan, check),
    );
    // One that was reused here may be older than a failure.
    const passed = green.filter(({ index }) => results[index]?.outcome === "passed");
    if (passed.length === 0) return;
    const opened = new Map(
      [...this.opened].map(([check, known]) => [
        check,
        { opened: union(known?.opened, reads.all(check)), used: union(known?.used, reads.of(check).used) },
      ]),
    );
    const keys = await keysWith(sources, opened, today());
    const grown = green.filter((check) => !Bun.deepEquals(opened.get(check), this.opened.get(check)));
    await Promise.all([
      ...grown.map((check) => bucket.put(readsName(sources, check), JSON.stringify(opened.get(check)))),
      ...passed.map(async (check) => {
        const pass: Pass = { worker, durationMs: results[check.index]?.durationMs ?? 0, since };
        await bucket.put(`pass.${await keys.of(check)}`, JSON.stringify(pass));
      }),
    ]);
  }
}

function readsName({ checkRun, config }: PassSources, { index, name, definition }: PlannedCheck): string {
  return `reads.${digest(PROTOCOL, checkRun.repo.id, config.digest, index, name, definition)}`;
}
