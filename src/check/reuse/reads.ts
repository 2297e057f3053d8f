import type { Memos } from "../../store/memos.ts";
import { digest } from "../../system/hash.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { type Rule, ruleFor } from "./rules.ts";

/** What one check has been seen to open, among the files that would not count otherwise. */
export interface SeenReads {
  opened: string[];
  /** Opened while it ran beside others. They count until it has passed alone without them. */
  suspected: string[];
  /** It has passed with nothing beside it that could have hidden what it read. */
  verified: boolean;
  /** The names of the checks that it does not need, and whose outputs it has opened. */
  used: string[];
}

export const NOTHING_READ: SeenReads = { opened: [], suspected: [], verified: false, used: [] };

const union = (...lists: (readonly string[])[]): string[] => [...new Set(lists.flat())].sort();

/** What a repository's checks have been seen to open, in this run and all before it. */
export class Reads {
  private readonly seen = new Map<PlannedCheck, SeenReads>();
  private readonly rules = new Map<PlannedCheck, Rule>();
  private shared: string[] = [];

  /** A `cold` run, with no cache, begins afresh. */
  constructor(
    private readonly memos: Memos,
    private readonly owner: string,
    checks: readonly PlannedCheck[],
    /** They are in every key already. */
    readonly configFiles: readonly string[],
    cold: boolean,
  ) {
    const keyed = checks.filter(({ inputs }) => inputs);
    if (cold)
      for (const key of [this.sharedKey, ...keyed.map((check) => this.keyOf(check))]) memos.set(key, NOTHING_READ);
    for (const check of keyed) this.seen.set(check, { ...NOTHING_READ, ...memos.get<SeenReads>(this.keyOf(check)) });
  }

  of(check: PlannedCheck): SeenReads {
    return this.seen.get(check) ?? NOTHING_READ;
  }

  /** What it, the config or a setup has surely opened. */
  certain(check: PlannedCheck): string[] {
    return union(this.of(check).opened, this.shared, this.configFiles);
  }

  /** All that counts for it, but the config's own files. */
  all(check: PlannedCheck): string[] {
    return union(this.of(check).opened, this.of(check).suspected, this.shared);
  }

  rule(check: PlannedCheck): Rule {
    const rule = this.rules.get(check) ?? ruleFor(check, union(this.certain(check), this.of(check).suspected));
    this.rules.set(check, rule);
    return rule;
  }

  /** For what the config or a setup opened, which may shape any check. Nothing where no such code ran. */
  addForAll(opened: string[] | undefined): void {
    if (!opened) return;
    this.shared = this.merge(this.sharedKey, { ...NOTHING_READ, opened }).opened;
    this.rules.clear();
  }

  /** A verified run settles what was suspected before it. */
  add(check: PlannedCheck, seen: Partial<SeenReads>): void {
    this.seen.set(check, this.merge(this.keyOf(check), { ...NOTHING_READ, ...seen }));
    this.rules.delete(check);
  }

  /** In one transaction, since another run may be adding to it too. */
  private merge(key: string, seen: SeenReads): SeenReads {
    return this.memos.update<SeenReads>(key, (stored) => {
      const before = { ...NOTHING_READ, ...stored };
      const opened = union(before.opened, seen.opened);
      const known = new Set(opened);
      const suspected = union(seen.verified ? [] : before.suspected, seen.suspected).filter((path) => !known.has(path));
      return {
        opened,
        suspected,
        verified: before.verified || seen.verified,
        used: union(before.used, seen.used),
      };
    });
  }

  private get sharedKey(): string {
    return digest("reads", this.owner);
  }

  private keyOf({ job, name, definition, cwd, inputs }: PlannedCheck): string {
    return digest("reads", this.owner, job, name, definition, cwd, inputs);
  }
}
