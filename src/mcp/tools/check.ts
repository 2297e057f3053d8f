import { check, checkInput } from "../../ops/check.ts";
import type { CheckSummary } from "../../ops/context.ts";
import { shortSha } from "../../system/text.ts";
import { ADDS, defineTool, described, firstOf } from "../tool.ts";

const MOST_FAILURES = 4;
const MOST_CHECKS = 30;
const MOST_PATHS = 10;
const CHECK_THE_REST = "The uncommitted changes were left out. To check them, call check with dirty.";
const WORST_FIRST = ["failed", "cancelled", "passed", "reused", "skipped"];

interface Failures {
  /** What went wrong outside any check, or what the sandbox lacks. */
  problem?: string;
  failures?: { name: string; reason?: string; excerpt: string }[];
  moreFailures?: number;
}

export function failuresIn({ result, failing }: CheckSummary): Failures {
  const failed = result.checks.filter(({ outcome }) => outcome === "failed");
  const names = new Set([...failed.map(({ name }) => name), ...failing.map(({ title }) => title)]);
  const all = [...names].map((name) => ({
    name,
    reason: failed.find((one) => one.name === name)?.reason,
    excerpt: failing.find(({ title }) => title === name)?.lines.join("\n") ?? "",
  }));
  const { shown, more } = firstOf(
    all.filter(({ reason, excerpt }) => reason || excerpt),
    MOST_FAILURES,
  );
  return { problem: result.problem, failures: shown.length > 0 ? shown : undefined, moreFailures: more };
}

export function failuresInWords({ problem, failures = [], moreFailures }: Failures): (string | undefined)[] {
  const excerpts = failures.flatMap(({ name, reason, excerpt }) => [
    `── ${name}${reason ? `: ${reason}` : ""}`,
    excerpt,
  ]);
  return [problem, ...excerpts, moreFailures ? `And ${moreFailures} more.` : undefined];
}

export function nextAfter({ result }: CheckSummary): string | undefined {
  const { state, dirty, only, control, checks } = result;
  if (state === "success") {
    if (only) return "Call check without only, since the other checks have not run.";
    return dirty && "Commit, then call check to give the commit its status.";
  }
  if (control?.cause === "sandbox")
    return "Do not change the code for this. Tell the user what the sandbox lacks: only they can grant it.";
  if (state === "error") return "This says nothing about the code. Do as the problem says, or tell the user.";
  const failed = checks.find(({ outcome }) => outcome === "failed");
  const again = JSON.stringify({ dirty: true, only: failed && [failed.name] });
  const doubt =
    control?.cause === "unclear" &&
    ` No commit is known to pass it in the sandbox, so that may be the cause; "drover check" in a shell runs outside it.`;
  const old = control?.cause === "base" && ` ${shortSha(control.sha)} fails too, so the fault is not new.`;
  return `Fix it, then call check with ${again}. For more output, call log.${doubt || old || ""}`;
}

const { revision, dirty, only, force, keepGoing } = checkInput.entries;

export const checkTool = defineTool(
  {
    dirty: described(dirty, "Check the working tree as it is, with uncommitted and untracked files. Posts nothing."),
    only: described(only.pipe[0], "Run only the checks of these names, and what they need. Posts nothing."),
    revision: described(revision, "The commit to check, without dirty"),
    keepGoing: described(keepGoing, "Go on after a check fails"),
    force: described(force, "Reuse nothing"),
  },
  {
    name: "check",
    description:
      "Run this repository's checks (tests, lint, build) in drover's sandbox, reusing what has passed. Use dirty after " +
      "editing. Without it, only what is committed is checked, and the commit's status is posted.",
    annotations: ADDS,
    async call(context, input) {
      const { result, delivery, uncommitted, wasRefused } = await check(context, input);
      const summary = context.heard.checked;
      if (!summary) throw new Error("The checks ended without a summary");
      const { state, description, sha, dirty, only, durationMs } = result;
      const sorted = result.checks.toSorted((a, b) => WORST_FIRST.indexOf(a.outcome) - WORST_FIRST.indexOf(b.outcome));
      const { shown, more } = firstOf(sorted, MOST_CHECKS);
      const notPosted = delivery.posted || delivery.failure === "not-sent" ? undefined : summary.delivery.text;
      return {
        ...{ state, description, sha, dirty, only: only?.slice(0, MOST_CHECKS), worktree: context.cwd },
        ...{ durationMs, posted: delivery.posted, notPosted, report: delivery.posted ? delivery.report : undefined },
        checks: shown.map(({ name, outcome }) => ({ name, outcome })),
        moreChecks: more,
        uncommitted: uncommitted === "unknown" ? uncommitted : uncommitted?.slice(0, MOST_PATHS),
        ...failuresIn(summary),
        error: state === "error" ? description : wasRefused ? notPosted : undefined,
        next: state === "success" && Array.isArray(uncommitted) ? CHECK_THE_REST : nextAfter(summary),
      };
    },
    inWords: (data) => [
      `${data.state}: ${data.description} (${data.dirty ? "the working tree" : shortSha(data.sha)} in ${data.worktree})`,
      ...failuresInWords(data),
      Array.isArray(data.uncommitted) && `Not checked, since it is uncommitted: ${data.uncommitted.join(", ")}`,
      data.posted ? "The status is posted." : data.notPosted,
      data.report?.trouble,
    ],
  },
);
