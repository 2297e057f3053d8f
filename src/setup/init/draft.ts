import type { Service } from "../../config/api.ts";
import type { ShellTask } from "../../scripts/shell-task.ts";
import { oneLine } from "../../system/text.ts";

/** Commands that run one after another on a machine of their own. */
export interface DraftJob {
  /** Unique in the draft, and fit to be a job's name in the config. */
  name: string;
  /** The workflow file or manifest that it came from. */
  from: string;
  /** The jobs whose artifacts or outputs it uses. One that CI only waits for is not among them. */
  needs: DraftJob[];
  tasks: ShellTask[];
  tools: Record<string, string>;
  services: Record<string, Service>;
  /** Gitignore patterns of the build caches that CI keeps in the checkout. */
  keep: string[];
  /** The workflow's `paths-ignore`, as globs of the config. */
  ignore: string[];
}

export type OmissionKind =
  | "publishes"
  | "action"
  | "service"
  | "secret"
  | "expression"
  | "runner"
  | "platform"
  | "system"
  | "condition"
  | "optional"
  | "unsuitable"
  | "unreadable";

/** Something that the project's CI does and the config will not. */
export interface Omission {
  kind: OmissionKind;
  where: string;
  reason: string;
  /** Set where the step or the job does run, and `reason` is how that differs from CI. */
  carried?: boolean;
}

/** How much of one of CI's jobs the config does. */
export interface Coverage {
  workflow: string;
  job: string;
  state: "covered" | "partly" | "not";
  reasons: string[];
  /** Whether it runs on Linux for an ordinary pull request. */
  onLinuxPulls: boolean;
  /** Set where it gives no verdict of its own on the code: it labels, comments, publishes or sums up other jobs. */
  checksNothing?: boolean;
  /** Whether it runs tests, or is likely to, that are not carried over. */
  losesTests: boolean;
}

/**
 * A step that may or may not be harmless. It is left out, and is among the omissions under the same `where`, unless the
 * user, when asked, says otherwise. Accepting one can bring up others that follow it.
 */
export interface Doubt {
  where: string;
  script: string;
  reason: string;
}

export interface Draft {
  source: "workflows" | "detected";
  jobs: DraftJob[];
  coverage: Coverage[];
  omissions: Omission[];
  doubts: Doubt[];
}

export interface Section {
  title: string;
  lines: string[];
}

/** What was left out, for the terminal. A step that CI would skip too is no gap, so only the JSON lists it. */
export function describeOmissions(omissions: Omission[]): Section[] {
  const linesOf = (belongs: (omission: Omission) => unknown): string[] => {
    const some = omissions.filter(belongs);
    const gaps = some.filter(({ reason }) => !reason.startsWith("its condition is false here"));
    return [...new Set(gaps.map(({ where, reason }) => oneLine(`${where}: ${reason}`)))];
  };
  return [
    { title: "Left out because they publish or deploy, or may:", lines: linesOf(({ kind }) => kind === "publishes") },
    { title: "Not carried over:", lines: linesOf(({ kind, carried }) => kind !== "publishes" && !carried) },
    { title: "Carried over, with a difference:", lines: linesOf(({ carried }) => carried) },
  ];
}
