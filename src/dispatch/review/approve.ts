import { inertLine, marker } from "../../forge/markdown.ts";
import type { PullRequest } from "../../forge/pulls.ts";
import type { HostedRepo } from "../../repo/hosted.ts";
import { NOT_SENT, warnOfReport } from "../../repo/publish.ts";
import type { ReviewReport } from "../../review/report-schema.ts";
import { testEvidence } from "../../review/test-evidence.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import type { Interrupt } from "../../system/interrupt.ts";
import { plural } from "../../system/text.ts";
import { hasSameConfig, readBaseConfig } from "../base-config.ts";
import { storedValidation } from "../stored.ts";
import { type CheckDisplay, validateUnattended } from "../unattended.ts";
import type { TargetBrief } from "./target.ts";
import { APPROVAL } from "./withdraw.ts";

export interface AutoApproval {
  state: "approved" | "own-pull-request" | "withheld";
  /** The evidence, or what is lacking. */
  reason: string;
  exitCode: ExitCode;
}

interface Options {
  interrupt: Interrupt;
  display: CheckDisplay;
  warn(text: string): void;
}

function withheld(reason: string, exitCode: ExitCode = ExitCode.failed): AutoApproval {
  return { state: "withheld", reason, exitCode };
}

/** What shows that this very commit passes its tests, or the refusal. */
async function evidenceFor(
  { target }: TargetBrief,
  pull: PullRequest,
  { warn, ...options }: Options,
): Promise<string | AutoApproval> {
  const { repo, head, root: base } = target;
  const baseConfig = await readBaseConfig(repo, base);
  if (!baseConfig) {
    const counts = testEvidence(pull.body);
    if (counts && counts.failed === 0 && counts.passed > 0)
      return `the description reports ${plural(counts.passed, "passing test")}`;
    return withheld(
      counts
        ? "the description reports tests that did not pass"
        : "the base has no drover config, and the description quotes no test summary",
    );
  }
  // A pass counts only under the base's checks: a change that rewrites the config could have emptied them.
  const same = await hasSameConfig(repo, baseConfig, base, head);
  const stored = same ? storedValidation(repo, head.sha)?.result : undefined;
  const how = same ? { publisher: target.on?.hosted.publisher } : { config: { from: base } };
  const { result, delivery } =
    stored?.state === "success"
      ? { result: stored, delivery: NOT_SENT }
      : await validateUnattended(repo, head, { ...options, ...how, base });
  warnOfReport(delivery, warn);
  if (options.interrupt.stop.aborted) return withheld("the checks were interrupted", ExitCode.interrupted);
  if (result.state === "error")
    throw new DroverError(`The checks could not run. ${result.problem ?? result.description}`);
  return result.state === "success"
    ? `the base's checks passed on it (${result.description})`
    : withheld(`the checks did not pass: ${result.description}`);
}

/** Casts a formal approval of the reviewed commit, if the verdict and the evidence both allow it. */
export async function autoApprove(
  brief: TargetBrief,
  hosted: HostedRepo,
  pull: PullRequest,
  report: ReviewReport,
  options: Options,
): Promise<AutoApproval> {
  if (report.verdict !== "approve") return withheld("the verdict is not Approve");
  if (report.unread.length > 0)
    return withheld(
      `${plural(report.unread.length, "file")} could not be read, so a person has to approve`,
      ExitCode.needsYou,
    );
  const evidence = await evidenceFor(brief, pull, options);
  if (typeof evidence !== "string") return evidence;

  const { forge } = hosted;
  const viewer = (await forge.viewer()).toLowerCase();
  if (viewer === pull.author.toLowerCase())
    return { state: "own-pull-request", reason: evidence, exitCode: ExitCode.ok };
  const [now, { reviews }] = await Promise.all([forge.pull(pull.number), forge.discussion(pull.number)]);
  // A forge may count an approval for the whole pull request, whichever commit it names.
  if (now.head.sha !== report.sha || now.base.branch !== report.base)
    return withheld("the pull request changed during the review", ExitCode.needsYou);
  const last = reviews.findLast(({ author, state }) => author.login.toLowerCase() === viewer && state !== "commented");
  if (last?.state !== "approved" || last.sha !== report.sha) {
    const body = `${marker(APPROVAL)}\ndrover's review approves ${report.sha}: ${inertLine(evidence)}.`;
    await forge.addReview(pull.number, { sha: report.sha, event: "approve", body, comments: [] });
  }
  return { state: "approved", reason: evidence, exitCode: ExitCode.ok };
}
