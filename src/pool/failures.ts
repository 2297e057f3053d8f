// Failures that cancel passes for a whole team. Each is kept here until the pool has it.
import type { KV } from "@nats-io/kv";
import type { PlannedCheck } from "../check/config/plan.ts";
import type { Keys } from "../check/reuse/keys.ts";
import { isGreen } from "../check/schedule.ts";
import type { CheckResult } from "../config/api.ts";
import { digest } from "../system/hash.ts";
import { keysWith, type PassSources } from "./shared-keys.ts";

const MOST_OWED = 1000;

export class Failures {
  private keys: Promise<Keys> | undefined;
  private readonly memo: string;

  constructor(private readonly sources: PassSources) {
    this.memo = digest("failures owed", sources.checkRun.repo.id);
  }

  /** The bucket's revision at the check's last failure. */
  async revisionOf(check: PlannedCheck, bucket: KV): Promise<number | undefined> {
    return (await bucket.get(await this.nameOf(check)))?.revision;
  }

  /** Takes in the checks that failed although all that they need had passed. */
  note(results: (CheckResult | undefined)[]): Promise<void> {
    const isAtFault = ({ index, waitsFor }: PlannedCheck): boolean =>
      results[index]?.outcome === "failed" && waitsFor.every((at) => isGreen(results[at]));
    return this.add(this.sources.wanted.filter(isAtFault));
  }

  async add(checks: PlannedCheck[]): Promise<void> {
    const names = await Promise.all(checks.filter(({ inputs }) => inputs).map((check) => this.nameOf(check)));
    if (names.length > 0) this.change((owed) => [...new Set([...owed, ...names])].slice(-MOST_OWED));
  }

  /** Sends those of earlier runs too. */
  async send(bucket: KV): Promise<void> {
    const owed = this.sources.memos.get<string[]>(this.memo) ?? [];
    await Promise.all(owed.map((name) => bucket.put(name, "")));
    if (owed.length > 0) this.change((names) => [...new Set(names).difference(new Set(owed))]);
  }

  private change(to: (owed: string[]) => string[]): void {
    this.sources.memos.update<string[]>(this.memo, (owed) => to(owed ?? []));
  }

  /** By its inputs alone. A pass's key also moves with the day and with what is seen opened, and would leave it behind. */
  private async nameOf(check: PlannedCheck): Promise<string> {
    const { sources } = this;
    this.keys ??= keysWith(sources, new Map(sources.wanted.map((one) => [one, undefined])), 0);
    return `failed.${await (await this.keys).of(check)}`;
  }
}
