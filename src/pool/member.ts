// The pool as one run of checks uses it.
import type { CheckRunOptions } from "../check/check-run.ts";
import type { PlannedCheck } from "../check/config/plan.ts";
import type { PlanOptions } from "../check/run-plan.ts";
import type { CheckResult } from "../config/api.ts";
import type { JobRepo } from "../repo/repo.ts";
import type { Cargo } from "./cargo.ts";
import type { Failures } from "./failures.ts";
import { isUnmade, Link, type PoolError, type PoolSettings, poolError } from "./link.ts";
import { SharedPasses } from "./passes.ts";
import { type Chain, planDigest } from "./place.ts";
import { type Order, PASSES } from "./protocol.ts";
import { addSaved } from "./saved.ts";
import type { PassSources } from "./shared-keys.ts";
import { type Ending, type Sending, Submitter } from "./submitter.ts";

/** Never throws for want of the pool, since a run goes on without it. */
export function connectMember(settings: PoolSettings, repo: JobRepo): Promise<Link | PoolError> {
  return Link.open(settings, repo.id).catch((error) => poolError(error, settings));
}

export interface MemberOptions extends PassSources, Pick<Order, "trusted" | "isStrangers"> {
  cargo: Cargo;
  failures: Failures;
  /** Checks in place of the commit's own. */
  otherConfig: CheckRunOptions["config"];
  plan: Pick<PlanOptions, "keepGoing" | "cold">;
  isForced(check: PlannedCheck): boolean;
  signal: AbortSignal;
}

export class Member implements Disposable {
  passes: SharedPasses | undefined;
  private readonly submitter: Submitter;
  private readonly asked = new Map<string, Promise<boolean>>();

  constructor(
    private readonly link: Link,
    private readonly options: MemberOptions,
  ) {
    this.submitter = new Submitter(link, (question) => options.cargo.answer(question, link), options.signal);
  }

  /** Returns what went wrong with the pool, if anything. One that no worker has joined has no passes. */
  async lookUpPasses(): Promise<PoolError | undefined> {
    try {
      this.passes = await SharedPasses.open(await this.link.bucket(PASSES), this.options, this.options.failures);
      return undefined;
    } catch (error) {
      return isUnmade(error) ? undefined : this.link.blame(error);
    }
  }

  /** Those that don't get through are sent by the next run. */
  async sendFailures(): Promise<void> {
    if (this.passes && this.link.isUp) await this.options.failures.send(await this.link.bucket(PASSES)).catch(() => {});
  }

  get isCutOff(): boolean {
    return !this.link.isUp;
  }

  get cutOff(): string {
    return `The pool at ${this.link.settings.url} can't be reached any more.`;
  }

  hasWorker(labels: string[]): Promise<boolean> {
    return this.asked.getOrInsertComputed(labels.join(), () => this.submitter.hasWorker(labels));
  }

  async send({ last, checks }: Chain, hooks: Pick<Sending, "onTaken" | "onProgress">): Promise<Ending> {
    const { checkRun, config, otherConfig, plan, trusted, isStrangers, isForced, cargo } = this.options;
    const { repo, commit } = checkRun;
    const { base } = repo.remotes;
    const [near, history] = await Promise.all([cargo.near(), cargo.history()]);
    const order: Order = {
      repo: repo.id,
      remote: base && { name: base.name, url: base.url },
      sha: commit.sha,
      near,
      history,
      config: otherConfig && ("from" in otherConfig ? { from: otherConfig.from.sha } : { toml: config.toml ?? "" }),
      plan: planDigest(config.plan),
      wanted: checks.map(({ index }) => index),
      forced: checks.filter(isForced).map(({ index }) => index),
      keepGoing: plan.keepGoing,
      cold: plan.cold ?? false,
      trusted,
      isStrangers,
    };
    const needs = checks.flatMap(
      (check) => (check !== last && check.outputs?.length && this.passes?.keyOf(check)) || [],
    );
    return this.submitter.send({ ...hooks, order, labels: last.runsOn, needs });
  }

  /** For `pool status`. */
  noteSaved(reused: CheckResult[]): void {
    if (reused.length > 0) addSaved(this.link, this.options.memos, this.options.checkRun.repo.id, reused);
  }

  [Symbol.dispose](): void {
    this.submitter[Symbol.dispose]();
  }
}
