import { cancelPass, findPass, recordPass } from "../../store/passes.ts";
import type { PlannedCheck } from "../config/plan.ts";
import { selects } from "./inputs.ts";
import type { Outputs } from "./outputs.ts";

/** Decides, for one run, which checks need not run, and remembers how the others went. */
export class Reuse {
  /** By check: how long it took when it passed on its key. */
  private readonly passes: (number | undefined)[];
  /** The checks that something which may run waits for: what they leave behind has to be in the checkout. */
  private readonly needed: Set<number>;
  /** Whether any check may have to run, or has to be asked about skipping. */
  readonly needsCheckout: boolean;
  private readonly startedAt = Date.now();

  constructor(
    private readonly checks: PlannedCheck[],
    private readonly keys: string[],
    private readonly outputs: Outputs,
    private readonly options: { force: boolean; configFiles: string[] },
  ) {
    this.passes = checks.map((check) => (check.inputs && !options.force ? findPass(this.keyOf(check)) : undefined));
    const maySkip = (index: number): boolean => checks[index]?.hasSkip === true;
    const mayRun = checks.filter(
      ({ index, waitsFor }) => this.passes[index] === undefined || maySkip(index) || waitsFor.some(maySkip),
    );
    this.needed = new Set(mayRun.flatMap((check) => check.waitsFor));
    this.needsCheckout = mayRun.length > 0;
  }

  /** The time saved when the check's pass stands in for running it; nothing when it has to run. */
  async claim(check: PlannedCheck): Promise<number | undefined> {
    const savedMs = this.passes[check.index];
    if (savedMs === undefined || !this.needed.has(check.index)) return savedMs;
    return (await this.outputs.restore(check, this.keyOf(check))) ? savedMs : undefined;
  }

  async passed(check: PlannedCheck, durationMs: number, imported: string[]): Promise<void> {
    const { inputs, index, waitsFor } = check;
    // A function that imports by a computed name can read code which the key does not cover.
    if (!inputs || !imported.every((path) => this.options.configFiles.includes(path) || selects(inputs, path))) return;
    const rivals = this.checks.filter(
      (other) => other !== check && !waitsFor.includes(other.index) && !other.waitsFor.includes(index),
    );
    await this.outputs.record(check, this.keyOf(check), rivals);
    recordPass(this.keyOf(check), durationMs, this.startedAt);
  }

  failed(check: PlannedCheck): void {
    if (check.inputs) cancelPass(this.keyOf(check));
  }

  private keyOf(check: PlannedCheck): string {
    return this.keys[check.index] as string;
  }
}
