import * as v from "valibot";
import { reportOf } from "../../dispatch/review/stored.ts";
import { checkResultSchema } from "../../run/result.ts";
import { parseStored } from "../../store/parse.ts";
import type { RunRow } from "../../store/runs.ts";
import { logsOf } from "./logs.ts";
import type { RunSummary } from "./types.ts";

/** What the page shows of a run that is no review. An agent's has neither part. */
const OUTLINE = v.object({ state: v.optional(v.string(), "done"), checks: v.optional(v.array(checkResultSchema), []) });

export function summarizeRun(run: RunRow): RunSummary {
  const { id, kind, sha, started_at: startedAt, result } = run;
  const { state, checks } = parseStored(OUTLINE, result ?? '{"state":"running"}', `the result of run ${id}`);
  return {
    id,
    kind,
    sha,
    startedAt,
    state: (kind === "review" && reportOf(run)?.verdict) || state,
    checks,
    logs: logsOf(id, checks).map(({ name, title }) => ({ name, title })),
  };
}
