import { loadSettings } from "../config/settings.ts";
import { GLANCE_EVERY_MS } from "../forge/check-watch.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { localTime, log, safeText } from "./log.ts";
import { type HeadStanding, type Heartbeat, writeHeartbeat } from "./presence.ts";
import type { PassOutcome, Rounds } from "./rounds.ts";
import { isWorkingTime, nextPassAt, type Schedule, scheduleOf, waitUntil } from "./schedule.ts";

/** Glances until it is stopped, also while a pass lists. One that is slow holds back the next. */
export function keepGlancing(rounds: Pick<Rounds, "glance">, stop: AbortSignal): void {
  let _underWay: Promise<void> | undefined;
  let lastProblem = "";
  const glance = async (): Promise<void> => {
    const problem = await rounds.glance().then(() => "", messageOf);
    if (problem && problem !== lastProblem) log(`Could not watch the running checks: ${problem}`);
    lastProblem = problem;
    _underWay = undefined;
  };
  const timer = setInterval(() => {
    _underWay ??= glance();
  }, GLANCE_EVERY_MS);
  timer.unref();
  stop.addEventListener("abort", () => clearInterval(timer));
}

/** Runs passes, one at a time, until it is stopped. Nothing that goes wrong in one ends it. */
export class Loop {
  private failures = 0;
  private heartbeat: Heartbeat = {
    startedAt: Date.now(),
    lastPassAt: 0,
    nextPassAt: null,
    workingHours: true,
    problems: [],
  };

  constructor(
    private readonly rounds: Pick<Rounds, "pass">,
    private schedule: Schedule,
    private readonly allHours: boolean,
  ) {}

  async run(stop: AbortSignal): Promise<void> {
    while (!stop.aborted) {
      const startedAt = Date.now();
      this.beat({ lastPassAt: startedAt, nextPassAt: null });
      const { problems: failures, warnings = [], retryAt } = await this.pass();
      const problems = [...failures, ...warnings];
      if (stop.aborted) return;
      const next = nextPassAt(this.schedule.interval, { startedAt, failures: this.failures, retryAt });
      this.report(problems);
      if (retryAt && retryAt > startedAt + this.schedule.interval) log(`Rate limited until ${localTime(next)}.`);
      this.beat({ nextPassAt: next, problems });
      await waitUntil(next, startedAt, stop);
    }
  }

  /** Keeps `service status` up to date between passes. */
  showHeads(heads: HeadStanding[]): void {
    this.beat({ heads });
  }

  private showValidated(names: string[] = []): void {
    if (Bun.deepEquals(names, this.heartbeat.validates ?? [])) return;
    log(`Validates the pull requests of ${names.join(", ") || "no repository"}.`);
    this.beat({ validates: names.length > 0 ? names : undefined });
  }

  private async pass(): Promise<PassOutcome> {
    try {
      const settings = await loadSettings();
      this.schedule = scheduleOf(settings);
      this.showValidated(settings.service?.validate);
    } catch (error) {
      // Reading a file again costs nothing, so there is no backing off: a fix takes effect at the next pass.
      this.failures = 0;
      return { problems: [messageOf(error)] };
    }
    const workingHours = this.allHours || isWorkingTime(this.schedule, new Date());
    if (workingHours !== this.heartbeat.workingHours) {
      const goingOn = `${this.heartbeat.validates ? "validation, " : ""}approved merges and tasks`;
      log(workingHours ? "Working hours have begun." : `Outside working hours: only ${goingOn} go on.`);
      this.beat({ workingHours });
    }
    const outcome = await this.rounds.pass({ workingHours }).catch((error: unknown): PassOutcome => {
      const unexpected = error instanceof Error && !(error instanceof DroverError);
      return { problems: [(unexpected && error.stack) || messageOf(error)] };
    });
    this.failures = outcome.problems.length > 0 ? this.failures + 1 : 0;
    return outcome;
  }

  /** A problem that lasts is logged once. */
  private report(problems: string[]): void {
    const before = this.heartbeat.problems;
    for (const problem of problems) if (!before.includes(problem)) log(problem);
    if (problems.length === 0 && before.length > 0) log("Working again.");
  }

  private beat(change: Partial<Heartbeat>): void {
    Object.assign(this.heartbeat, change);
    try {
      writeHeartbeat({ ...this.heartbeat, problems: this.heartbeat.problems.map(safeText) });
    } catch (error) {
      log(`Could not write the heartbeat: ${messageOf(error)}`);
    }
  }
}
