import * as v from "valibot";
import { reportOf } from "../../dispatch/review/stored.ts";
import { eventsOf, type History } from "../../pull/events.ts";
import { headline } from "../../review/report.ts";
import { asItStands } from "../../run/recover.ts";
import { checkResultSchema, failedIn, INTERRUPTED } from "../../run/result.ts";
import type { PullSummary } from "../../status/pulls.ts";
import { parseStored } from "../../store/parse.ts";
import type { RunRow } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";
import { printable } from "../../system/text.ts";
import { logsOf } from "./logs.ts";
import type { HostedCheckSummary, RunSummary } from "./types.ts";

const maybeText = v.optional(v.string());

/** What the page shows of a run's result. Of an agent's run, an earlier drover stored none of it. */
const OUTLINE = v.object({
  state: v.optional(v.string(), "ended"),
  description: maybeText,
  problem: maybeText,
  lostTeardowns: maybeText,
  checks: v.optional(v.array(checkResultSchema), []),
});
type Outline = v.InferOutput<typeof OUTLINE>;

function outlineOf(run: RunRow): Outline {
  if (run.result === null) return { state: "running", checks: [] };
  const report = run.kind === "review" && reportOf(run);
  if (report) {
    const silent = report.judges.filter(({ status }) => status === "error");
    const problem = silent.map(({ name, summary }) => `${name}: ${summary}`).join("\n");
    return { state: report.verdict, description: headline(report), problem, checks: [] };
  }
  const outline = parseStored(OUTLINE, run.result, `the result of run ${run.id}`);
  if (outline.description !== INTERRUPTED.description) return outline;
  return { ...outline, state: "interrupted", description: "It was stopped before it had a result" };
}

function summarizeRun(run: RunRow): RunSummary {
  const { id, kind, sha, started_at: startedAt } = run;
  const { state, description, problem, lostTeardowns, checks } = outlineOf(run);
  const failedOutsideChecks = Boolean(problem) && state === "failure" && failedIn({ checks }).length === 0;
  return {
    id,
    kind,
    sha,
    startedAt,
    state,
    description: state === "success" ? undefined : description && printable(description),
    problem: printable([problem, lostTeardowns].filter(Boolean).join("\n\n")) || undefined,
    checks: checks.map(({ name, outcome, startedMs, durationMs, reason }) => ({
      ...{ name, outcome, startedMs, durationMs },
      reason: reason && printable(reason),
    })),
    logs: logsOf(id, checks).map(({ name, title, index }) => ({
      name,
      title,
      failed: index === undefined ? failedOutsideChecks : checks[index]?.outcome === "failed",
    })),
  };
}

/** Leaves out the use of an agent's workspace for something else, such as a hook. */
export function summarizeRuns(store: Store, runs: RunRow[]): RunSummary[] {
  return runs.map((run) => summarizeRun(asItStands(store, run))).filter(({ state }) => state !== "unasked");
}

/** The forge's checks on the head, each failed one with what drover read of this very try. */
export function summarizeHostedChecks(pull: PullSummary | undefined, history: History): HostedCheckSummary[] {
  const read = eventsOf(history, "triaged").filter(({ head }) => head === pull?.sha);
  return (pull?.hostedChecks ?? []).map(({ id, name, state, url, description }) => {
    const triage = state === "failed" ? read.findLast(({ triage }) => triage.checkId === id)?.triage : undefined;
    return { name, state, url, description, step: triage?.step, excerpt: triage && printable(triage.excerpt) };
  });
}
