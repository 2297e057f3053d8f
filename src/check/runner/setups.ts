import type { Setup, Teardown } from "../../config/api.ts";
import { owedFile } from "../../run/teardowns.ts";
import { messageOf } from "../../system/errors.ts";
import { GRACE_MS } from "../../system/processes.ts";
import type { Step } from "./step.ts";

/** A config's setups, and the teardowns that they have returned. */
export class Setups {
  private readonly teardowns: { undo: Teardown; owed: Disposable }[] = [];
  private halted = false;
  private running: Promise<unknown> | undefined;
  private undoing: Promise<void> | undefined;
  private giveUp: ((error: Error) => void) | undefined;

  constructor(private readonly step: Step) {}

  get tearingDown(): boolean {
    return this.giveUp !== undefined;
  }

  async run(setups: readonly Setup[]): Promise<void> {
    const { signal } = this.step.context;
    for (const [at, setup] of setups.entries()) {
      if (this.halted || signal.aborted) throw new Error("Cancelled");
      this.running = this.step.run(setup).then((undo) => {
        if (typeof undo === "function") this.teardowns.push({ undo, owed: this.step.leaveFile(owedFile(at + 1)) });
      });
      await this.running;
    }
  }

  /** Starts no further setup. */
  halt(): void {
    this.halted = true;
  }

  /** Runs each teardown once, last first, whatever the others do. */
  tearDown(): Promise<void> {
    this.undoing ??= this.undoAll();
    return this.undoing;
  }

  /** Goes on to the next teardown. */
  abandonTeardown(error: Error): void {
    this.giveUp?.(error);
  }

  logFailure(error: unknown): void {
    this.step.write(`A teardown failed: ${messageOf(error)}`);
  }

  private async undoAll(): Promise<void> {
    const { step } = this;
    // A cancelled setup may be about to return the teardown for what it has made.
    if (step.context.signal.aborted) await Promise.race([this.running?.catch(() => {}), Bun.sleep(GRACE_MS)]);
    step.beginTeardown();
    for (let teardown = this.teardowns.pop(); teardown; teardown = this.teardowns.pop()) {
      const { undo, owed } = teardown;
      try {
        await new Promise((resolve, reject) => {
          this.giveUp = reject;
          step.run(() => undo()).then(resolve, reject);
        });
      } catch (error) {
        this.logFailure(error);
        // Its time is up, so it was cut short or could start no command.
        if (step.context.signal.aborted) continue;
      }
      owed[Symbol.dispose]();
    }
    this.giveUp = undefined;
  }
}
