import type { CheckResult } from "../../config/api.ts";
import { HISTORY } from "../../git/checkout/watch.ts";
import type { Passes } from "../../store/passes.ts";
import type { PlannedCheck } from "../config/plan.ts";
import type { Flow } from "./flow.ts";
import { isOnlyAManager, steersInstalls } from "./installs.ts";
import type { Keys } from "./keys.ts";
import type { Leavings, Outputs } from "./outputs.ts";
import type { Reads } from "./reads.ts";
import { PROSE } from "./rules.ts";

export interface RunScope {
  /** Whether it is part of this run at all. */
  wants(check: PlannedCheck): boolean;
  /** Whether what it leaves has to be in the checkout, though nothing waits for it. */
  asksFor(check: PlannedCheck): boolean;
  /** Whether it has to run even if it has passed. */
  forces(check: PlannedCheck): boolean;
  /** Whether it runs as the user in a checkout of its own, so that it gives and takes outputs. */
  shares: boolean;
  /** Nothing for a check that is no install. */
  flow?(check: PlannedCheck): Promise<Flow> | undefined;
}

/** Decides, for one run, which checks need not run, and remembers how the others went. */
export class Reuse {
  /** The checks that have to run, or to be asked about skipping, and all that they wait for. */
  readonly mayRun: PlannedCheck[];
  /** The checks that something which may run waits for: what they leave behind has to be in the checkout. */
  private readonly needed: Set<number>;
  /** By check: the key under which its pass was last looked for. */
  private readonly soughtKeys: (string | undefined)[];

  /** `firstKeys` and `savedMs` are by check: its key as the run began, and how long it took when it passed on that. */
  private constructor(
    private readonly checks: PlannedCheck[],
    private readonly keys: Keys,
    private readonly reads: Reads,
    private readonly firstKeys: (string | undefined)[],
    private readonly passes: Passes,
    private readonly savedMs: (number | undefined)[],
    private readonly scope: RunScope,
  ) {
    this.soughtKeys = [...firstKeys];
    const maySkip = (index: number): boolean => checks[index]?.hasSkip === true;
    const givers = ({ waitsFor, mayUse }: PlannedCheck): number[] => [...waitsFor, ...mayUse];
    const unsettled = checks.filter(
      (check) =>
        scope.wants(check) && (savedMs[check.index] === undefined || [check.index, ...givers(check)].some(maySkip)),
    );
    const asked = checks.filter(scope.asksFor);
    this.needed = new Set([...unsettled.flatMap(givers), ...asked.flatMap((check) => [check.index, ...givers(check)])]);
    // One of another job may have to run again, with what it may use there.
    for (const at of this.needed) for (const giver of checks[at]?.mayUse ?? []) this.needed.add(giver);
    this.mayRun = checks.filter((check) => unsettled.includes(check) || this.needed.has(check.index));
  }

  static async open(checks: PlannedCheck[], keys: Keys, reads: Reads, passes: Passes, scope: RunScope): Promise<Reuse> {
    const firstKeys = await Promise.all(checks.map((check) => check.inputs && keys.of(check)));
    const savedMs = await Promise.all(
      firstKeys.map((key, at) => (key && !scope.forces(checks[at] as PlannedCheck) ? passes.get(key) : undefined)),
    );
    return new Reuse(checks, keys, reads, firstKeys, passes, savedMs, scope);
  }

  /** Its key, and how long it took when it passed on that. */
  saved({ index }: PlannedCheck): Pick<CheckResult, "key" | "savedMs"> {
    return { key: this.soughtKeys[index], savedMs: this.savedMs[index] };
  }

  /** Whether the check's pass stands in for running it. */
  async claim(check: PlannedCheck, outputs: Outputs, mayRewrite: boolean, signal: AbortSignal): Promise<boolean> {
    if (this.savedMs[check.index] === undefined) return false;
    if (!this.needed.has(check.index)) return true;
    // Only a run in this checkout can show that it leaves tracked files alone.
    if (check.outputs?.length === 0 && !mayRewrite) return true;
    const key = this.soughtKeys[check.index] as string;
    if (await outputs.restore(check, key)) return true;
    if (!this.scope.shares || check.outputs === undefined) return false;
    const { copyShared } = await import("./share.ts");
    return (await copyShared(check, key, outputs, signal)) && outputs.restore(check, key);
  }

  /** Takes in what other runs have learnt of the check meanwhile. Returns whether that gave it a new key, or a pass. */
  async lookAgain(check: PlannedCheck): Promise<boolean> {
    if (!check.inputs) return false;
    const before = this.saved(check);
    this.reads.add(check, {});
    const key = await this.keys.of(check);
    const savedMs = this.scope.forces(check) ? undefined : await this.passes.get(key);
    this.soughtKeys[check.index] = key;
    this.savedMs[check.index] = savedMs;
    return key !== before.key || (savedMs !== undefined && savedMs !== before.savedMs);
  }

  /** Puts an install from outside the sandbox in place of running the check. Returns whether there was one. */
  async takeOver(check: PlannedCheck, outputs: Outputs): Promise<boolean> {
    const key = (): Promise<string> => this.keys.of(check);
    const flow = check.inputs && !this.scope.forces(check) && (await this.scope.flow?.(check));
    if (!flow || !(await flow.bringIn(check, outputs, key))) return false;
    await outputs.clear(check);
    if (!(await outputs.restore(check, await key()))) return false;
    await this.passes.set(await key(), 0);
    return true;
  }

  /** Where reads can't be seen, what drover worked out becomes the whole commit. Written inputs are taken on trust. */
  couldNotSee(check: PlannedCheck): void {
    if (check.inputs === "auto" || (check.inputs === "install" && this.keys.looksFurther(check)))
      this.alsoOpened(check, [HISTORY]);
  }

  /**
   * Watches the outputs that the check may use. Call the result when it has ended, with whether all its reads could be
   * seen. Outputs that are not on record can't be watched, and count as used.
   */
  watchOutputs(check: PlannedCheck, outputs: Outputs): (wasSeen: boolean) => void {
    const { used } = this.reads.of(check);
    const makers = check.inputs ? this.checksAt(check.mayUse).filter(({ name }) => !used.includes(name)) : [];
    const watches = makers.map((maker) => maker.job === check.job && outputs.watch(maker));
    return (wasSeen) => {
      const opened = makers.filter((_, at) => !wasSeen || !watches[at] || watches[at]());
      if (opened.length > 0) this.reads.add(check, { used: opened.map(({ name }) => name) });
    };
  }

  /**
   * The Python projects that outputs which are to be put back hold an install of. Were uv to build one again, it would
   * edit those outputs. None where the check has uv install a copy, which could be another commit's.
   */
  async installedProjects(check: PlannedCheck, outputs: Outputs, begun: Set<PlannedCheck>): Promise<string[]> {
    const holders = this.checksAt([...this.needed]).filter(
      (other) => other.job === check.job && this.saved(other) !== undefined && !begun.has(other),
    );
    const projects = holders.flatMap((other) => outputs.projectsOf(other, this.soughtKeys[other.index]));
    return projects.length > 0 && (await this.keys.traitsOf(check)).includes("copiesProject") ? [] : projects;
  }

  private checksAt(indexes: number[]): PlannedCheck[] {
    return indexes.flatMap((at) => this.checks[at] ?? []);
  }

  /** Yarn 1 opens the README and the licence of every package, which changes nothing that it installs. */
  overlooks(check: PlannedCheck, path: string): boolean {
    const isPlainInstall = check.inputs === "install" && !this.keys.looksFurther(check);
    return isPlainInstall && isOnlyAManager(check.command ?? []) && PROSE.test(path);
  }

  /** A module is read only once, by whichever function imports it first. */
  imported(check: PlannedCheck, paths: string[]): void {
    const { counts } = this.reads.rule(check);
    if (!check.command)
      this.alsoOpened(
        check,
        paths.filter((path) => !counts({ path, mode: "", oid: "" })),
      );
  }

  private alsoOpened(check: PlannedCheck, paths: string[]): void {
    if (check.inputs && paths.length > 0) this.reads.add(check, { opened: paths });
  }

  /** Returns its key, if it has one. `more` says that it left what `outputs` cannot bring back. */
  async passed(
    check: PlannedCheck,
    durationMs: number,
    left: Leavings & { outputs: Outputs; more: boolean },
  ): Promise<string | undefined> {
    const { inputs, index, waitsFor, job } = check;
    if (!inputs) return undefined;
    const key = await this.keys.of(check);
    const rivals = this.checks.filter(
      (other) =>
        other !== check && other.job === job && !waitsFor.includes(other.index) && !other.waitsFor.includes(index),
    );
    // An install's key holds its manifests and lockfiles as they were, so it would rewrite them in the same way again.
    const canRewrite = left.changed.every(
      (path) => inputs === "install" && steersInstalls(path) && !this.keys.countsInPart(check).includes(path),
    );
    if (left.more || !canRewrite) left.outputs.forget(check);
    else {
      const offer = await (await this.scope.flow?.(check))?.offerOf(check, left.outputs);
      await left.outputs.record(check, key, rivals, { ...left, offer, mayShare: await this.mayShare(check) });
    }
    await this.passes.set(key, durationMs);
    return key;
  }

  /** Outputs that are written down are the user's word. Others miss what a function or a tool keeps for one checkout. */
  private async mayShare(check: PlannedCheck): Promise<boolean> {
    if (!this.scope.shares || check.outputs !== "auto") return this.scope.shares;
    return check.command !== undefined && !(await this.keys.traitsOf(check)).includes("keepsByPath");
  }

  async failed(check: PlannedCheck): Promise<void> {
    if (!check.inputs) return;
    const keys = [this.firstKeys[check.index], this.soughtKeys[check.index], await this.keys.of(check)];
    for (const key of new Set(keys)) if (key) await this.passes.set(key, null);
  }
}
