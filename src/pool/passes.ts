// Passes that the whole team reuses. Only workers write one, and anyone's later failure cancels it.
import type { KV } from "@nats-io/kv";
import * as v from "valibot";
import type { CheckRun, LoadedConfig } from "../check/check-run.ts";
import { withGivers } from "../check/config/graph.ts";
import type { PlannedCheck } from "../check/config/plan.ts";
import { Keys, measureInputs } from "../check/reuse/keys.ts";
import { NOTHING_READ, type Reads, type SeenReads } from "../check/reuse/reads.ts";
import { type Rule, ruleFor } from "../check/reuse/rules.ts";
import { isGreen } from "../check/schedule.ts";
import type { CheckResult, ToolResult } from "../config/api.ts";
import { Mode } from "../git/tree.ts";
import { toolsSchema } from "../run/result.ts";
import type { Memos } from "../store/memos.ts";
import { digest } from "../system/hash.ts";
import { type History, PROTOCOL, read } from "./protocol.ts";

const passSchema = v.strictObject({
  worker: v.object({ name: v.string(), tools: toolsSchema }),
  durationMs: v.number(),
  /** The bucket's revision as its run began. A failure with a higher one cancels it. */
  since: v.number(),
});
type Pass = v.InferOutput<typeof passSchema>;

const readsSchema = v.strictObject({ opened: v.array(v.string()), used: v.array(v.string()) });
type Opened = v.InferOutput<typeof readsSchema>;

interface Standing {
  key: string;
  pass?: Pass;
  /** The revision of a failure that no pass has followed. */
  failure?: number;
}

export interface PassSources {
  checkRun: CheckRun;
  config: LoadedConfig;
  memos: Memos;
  wanted: PlannedCheck[];
  history(): Promise<History>;
}

const union = (...lists: (readonly string[] | undefined)[]): string[] =>
  [...new Set(lists.flatMap((list) => list ?? []))].sort();

/** What a function or a variable says holds only for the machine that was asked. */
function shareableIn({ config: { plan }, wanted }: PassSources): PlannedCheck[] {
  const isLocal = (at: number): boolean => {
    const { hasKey, hasSkip, env = [] } = plan.checks[at] ?? {};
    return Boolean(hasKey || hasSkip || env.length > 0);
  };
  return wanted.filter(
    (check) =>
      check.inputs &&
      !withGivers(plan.checks, (one) => one === check)
        .values()
        .some(isLocal),
  );
}

/** The files that say which versions of its tools the commit wants. */
async function pinsOf({ checkRun: { tree }, config: { plan } }: PassSources): Promise<unknown> {
  const specs = plan.jobs.flatMap(({ tools }) => Object.values(tools));
  const paths = specs.filter((spec) => !/^[/*]|(^|\/)\.\.(\/|$)/.test(spec)).map((spec) => spec.replace(/^\.\//, ""));
  const pins = (await tree.at([...new Set(paths)])).filter(({ mode }) => mode !== Mode.folder);
  return pins.some(({ mode }) => mode === Mode.symlink) ? tree.treeish : pins;
}

async function keysWith(sources: PassSources, opened: Map<PlannedCheck, Opened | undefined>): Promise<Keys> {
  const { checkRun, config, memos } = sources;
  const { measurer, repo, commit } = checkRun;
  const { checks } = config.plan;
  const rules = new Map<PlannedCheck, Rule>();
  const of = (check: PlannedCheck): SeenReads => ({ ...NOTHING_READ, ...opened.get(check) });
  const rule = (check: PlannedCheck): Rule =>
    rules.getOrInsertComputed(check, () => ruleFor(check, union(of(check).opened, config.files)));
  const [pins] = await Promise.all([pinsOf(sources), measureInputs([...opened.keys()], measurer, config.file, rule)]);
  async function history(): Promise<unknown> {
    const { branches, tags, shallow } = await sources.history();
    return [commit.sha, branches, tags, shallow];
  }
  const common = [PROTOCOL, repo.id, config.digest, pins];
  const surroundings = checks.map(({ index, runsOn }) => [index, runsOn]);
  return new Keys({ checks, measurer, memos, reads: { of, rule }, common, surroundings, history, portable: true });
}

export class SharedPasses {
  private constructor(
    private readonly bucket: KV,
    private readonly sources: PassSources,
    /** What workers have seen each check open. Its key covers that. */
    private readonly opened: Map<PlannedCheck, Opened | undefined>,
    private readonly standings: Map<PlannedCheck, Standing>,
  ) {}

  static async open(bucket: KV, sources: PassSources): Promise<SharedPasses> {
    const checks = shareableIn(sources);
    const records = await Promise.all(checks.map((check) => bucket.get(readsName(sources, check))));
    const opened = new Map(checks.map((check, at) => [check, read(readsSchema, records[at] ?? null)]));
    const keys = checks.length > 0 && (await keysWith(sources, opened));
    const standings = checks.map(async (check): Promise<[PlannedCheck, Standing]> => {
      const key = await (keys as Keys).of(check);
      const [passed, failed] = await Promise.all([bucket.get(`pass.${key}`), bucket.get(`failed.${key}`)]);
      const pass = read(passSchema, passed);
      return [
        check,
        pass && pass.since >= (failed?.revision ?? 0) ? { key, pass } : { key, failure: failed?.revision },
      ];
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

  /** Takes in the results of checks that ran on this machine. Without `mayCancel`, a failure stays here. */
  async note(results: CheckResult[], mayCancel: boolean): Promise<void> {
    const failures = [...this.standings].map(async ([check, { key, failure }]) => {
      const { outcome } = results[check.index] ?? {};
      if (outcome === "passed" && failure) this.sources.memos.set(digest("ran after failure", key), failure);
      const isOnKey = check.waitsFor.every((at) => isGreen(results[at]));
      if (outcome === "failed" && isOnKey && mayCancel) await this.bucket.put(`failed.${key}`, "");
    });
    await Promise.all(failures);
  }

  /** For a worker. `since` is the bucket's revision from before its checks began. */
  async publish(
    results: CheckResult[],
    reads: Reads,
    worker: { name: string; tools: ToolResult[] },
    since: number,
  ): Promise<void> {
    const { bucket, sources } = this;
    const green = [...this.standings.keys()].filter(({ index }) => isGreen(results[index]) && results[index]?.key);
    if (green.length === 0) return;
    const opened = new Map(
      [...this.opened].map(([check, known]) => [
        check,
        { opened: union(known?.opened, reads.all(check)), used: union(known?.used, reads.of(check).used) },
      ]),
    );
    const keys = await keysWith(sources, opened);
    const writes = green.map(async (check) => {
      const [key, before] = [await keys.of(check), this.standings.get(check)];
      const { outcome, durationMs, savedMs = durationMs } = results[check.index] as CheckResult;
      if (outcome === "reused" && before?.key === key && before.pass) return;
      if (!Bun.deepEquals(opened.get(check), this.opened.get(check)))
        await bucket.put(readsName(sources, check), JSON.stringify(opened.get(check)));
      // One that was reused here is older than any failure may be.
      const pass = outcome === "passed" ? { worker, durationMs, since } : { worker, durationMs: savedMs, since: 0 };
      await bucket.put(`pass.${key}`, JSON.stringify(pass satisfies Pass));
    });
    await Promise.all(writes);
  }
}

function readsName({ checkRun, config }: PassSources, { index, name, definition }: PlannedCheck): string {
  return `reads.${digest(PROTOCOL, checkRun.repo.id, config.digest, index, name, definition)}`;
}
