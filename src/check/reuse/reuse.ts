import { HISTORY } from "../../git/checkout/watch.ts";
import { cancelPass, findPass, recordPass } from "../../store/passes.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { isOnlyAManager } from "./installs.ts";
import type { Keys } from "./keys.ts";
import type { Before, Outputs } from "./outputs.ts";
import type { Reads } from "./reads.ts";
import { PROSE } from "./rules.ts";

/** Decides, for one run, which checks need not run, and remembers how the others went. */
export class Reuse {
  /** The checks that have to run, or to be asked about skipping, and all that they wait for. */
  readonly mayRun: PlannedCheck[];
  /** The checks that something which may run waits for: what they leave behind has to be in the checkout. */
  private readonly needed: Set<number>;
  private readonly startedAt = Date.now();

  /** `firstKeys` and `passes` are by check: its key as the run began, and how long it took when it passed on that. */
  private constructor(
    private readonly checks: PlannedCheck[],
    private readonly keys: Keys,
    private readonly reads: Reads,
    private readonly firstKeys: (string | undefined)[],
    private readonly passes: (number | undefined)[],
  ) {
    const maySkip = (index: number): boolean => checks[index]?.hasSkip === true;
    const unsettled = checks.filter(
      ({ index, waitsFor }) => passes[index] === undefined || maySkip(index) || waitsFor.some(maySkip),
    );
    this.needed = new Set(unsettled.flatMap((check) => check.waitsFor));
    this.mayRun = checks.filter((check) => unsettled.includes(check) || this.needed.has(check.index));
  }

  static async open(checks: PlannedCheck[], keys: Keys, reads: Reads, force: boolean): Promise<Reuse> {
    const firstKeys = await Promise.all(checks.map((check) => check.inputs && keys.of(check)));
    const passes = firstKeys.map((key) => (key && !force ? findPass(key) : undefined));
    return new Reuse(checks, keys, reads, firstKeys, passes);
  }

  /** How long it took when it passed on its key. */
  saved(check: PlannedCheck): number | undefined {
    return this.passes[check.index];
  }

  /** The time saved when the check's pass stands in for running it; nothing when it has to run. */
  async claim(check: PlannedCheck, outputs: Outputs, mayRewrite: boolean): Promise<number | undefined> {
    const savedMs = this.passes[check.index];
    if (savedMs === undefined || !this.needed.has(check.index)) return savedMs;
    // Only a run in this checkout can show that it leaves tracked files alone.
    if (check.outputs?.length === 0 && !mayRewrite) return savedMs;
    return (await outputs.restore(check, this.firstKeys[check.index] as string)) ? savedMs : undefined;
  }

  /** Where reads can't be seen, what drover worked out becomes the whole commit. Written inputs are taken on trust. */
  couldNotSee(check: PlannedCheck): void {
    if (check.inputs === "auto" || (check.inputs === "install" && this.keys.looksFurther(check)))
      this.alsoOpened(check, [HISTORY]);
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
    if (check.inputs && paths.length > 0) this.reads.add(check, { opened: paths, suspected: [], verified: false });
  }

  /** `more` says that it left what `outputs` cannot bring back. */
  async passed(
    check: PlannedCheck,
    durationMs: number,
    left: { outputs: Outputs; before?: Before; more: boolean },
  ): Promise<void> {
    const { inputs, index, waitsFor, job } = check;
    if (!inputs) return;
    const key = await this.keys.of(check);
    const rivals = this.checks.filter(
      (other) =>
        other !== check && other.job === job && !waitsFor.includes(other.index) && !other.waitsFor.includes(index),
    );
    if (left.more) left.outputs.forget(check);
    else await left.outputs.record(check, key, rivals, left.before);
    recordPass(key, durationMs, this.startedAt);
  }

  async failed(check: PlannedCheck): Promise<void> {
    const first = this.firstKeys[check.index];
    if (first) for (const key of new Set([first, await this.keys.of(check)])) cancelPass(key);
  }
}
