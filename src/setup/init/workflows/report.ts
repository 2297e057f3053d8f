import type { Coverage, Doubt, DraftJob, Omission, OmissionKind } from "../draft.ts";

/** Why something is left out. */
export interface Obstacle {
  kind: OmissionKind;
  reason: string;
  /** It may well be harmless, so the user can accept it. */
  unsure?: boolean;
  /** The job's verdict does not suffer: the step only prepares a runner, prints or reports. */
  minor?: boolean;
  /** It runs all the same, and this is only how it differs from CI. */
  carried?: boolean;
  /** Later steps would miss what this one does, or find the user's own in its place. */
  isNeeded?: boolean;
  /** It is about whether the whole job runs, so a step that only hands values on holds wherever the others do. */
  isOfTheJob?: boolean;
}

/** What became of one of CI's jobs, over all the combinations of it that run. */
export class JobReport {
  readonly omissions: Omission[] = [];
  readonly doubts: Doubt[] = [];
  jobs: DraftJob[] = [];
  /** What CI's verdict has and this one lacks. */
  readonly losses: (Obstacle & { step?: string })[] = [];
  /** Differences that cost no check. */
  readonly notes: string[] = [];
  onLinuxPulls = false;
  losesTests = false;
  checksNothing = false;
  hasOutputs = false;
  isForPublishing = false;
  /** Whether the jobs of the workflow that it calls are reported in its place. */
  isReplaced = false;
  /** For a job that only sums others up. */
  sumsUp?: JobReport[];

  private readonly doubted = new Map<string, string[]>();

  constructor(
    readonly workflow: string,
    readonly job: string,
  ) {}

  where(...parts: (string | undefined)[]): string {
    return [this.workflow, this.job, ...parts].filter(Boolean).join(" › ");
  }

  omit(obstacle: Obstacle, step?: string): void {
    const { kind, reason, carried } = obstacle;
    const omission = { kind, where: this.where(step), reason, ...(carried && { carried }) };
    if (this.omissions.some((one) => Bun.deepEquals(one, omission))) return;
    this.omissions.push(omission);
    if (!obstacle.minor) this.losses.push({ ...obstacle, step });
  }

  /** A name for a doubtful step that no other command has, so that an answer covers only what the user saw. */
  doubtful(name: string, script: string): string {
    const scripts = [...new Set([...(this.doubted.get(name) ?? []), script])];
    this.doubted.set(name, scripts);
    return scripts[0] === script ? name : `${name} (${scripts.indexOf(script) + 1})`;
  }

  /** Something of a step that is left out at no cost to the verdict, which the coverage mentions too. */
  note(kind: OmissionKind, reason: string, step: string): void {
    this.omit({ kind, reason, minor: true }, step);
    this.notes.push(reason);
  }

  /** How the job as a whole runs otherwise than in CI. */
  differs(kind: OmissionKind, reason: string): void {
    this.omit({ kind, reason, minor: true, carried: true });
    this.notes.push(reason);
  }

  get coverage(): Coverage {
    const { workflow, job, onLinuxPulls, losesTests, losses } = this;
    const row = { workflow, job, onLinuxPulls, losesTests };
    if (this.sumsUp) {
      const state = this.sumsUp.every(({ coverage }) => coverage.state === "covered" || coverage.checksNothing)
        ? "covered"
        : "partly";
      return { ...row, state, reasons: ["it only sums up other jobs"], checksNothing: true };
    }
    const state = this.jobs.length === 0 ? "not" : losses.length > 0 ? "partly" : "covered";
    // The first step that is lost for a reason explains those after it.
    const firsts = [...Map.groupBy(losses, ({ reason }) => reason).values()].flatMap((same) => same.slice(0, 1));
    const lost = firsts.map(({ step, reason }) => (step ? `${step}: ${reason}` : reason));
    const reasons = [...new Set(lost.length > 0 ? lost : this.notes)];
    if (state === "not" && reasons.length === 0) reasons.push("it has no command to run");
    const onlyPublishes = losses.every(({ kind }) => kind === "publishes" && this.isForPublishing);
    const checksNothing = this.checksNothing || (state === "not" && onlyPublishes && !losesTests);
    return { ...row, state, reasons, ...(checksNothing && { checksNothing }) };
  }
}
