// A workflow may skip its jobs on a draft, and a forge counts a skipped job as passed, even a required one.
import type { HostedCheck } from "../../forge/progress.ts";
import { eventsOf } from "../events.ts";
import type { Facts, Seen } from "../facts.ts";

export interface DraftRuns {
  /** Jobs that were skipped on the draft, and that no complete run has replaced. */
  skipped: string[];
  /** Jobs of a run that has begun since. Those that wait for them do not show yet, so their old results still do. */
  running: string[];
  /** Marking it ready should start a run, and none has begun. */
  awaited: boolean;
}

/** A workflow that drover has not read is given no benefit of the doubt. */
function mayHeedDrafts({ workflows }: Seen, name: string): boolean {
  const named = workflows.filter((workflow) => workflow.name === name);
  return workflows.length === 0 || (named.length > 0 ? named : workflows).some(({ heedsDrafts }) => heedsDrafts);
}

/** What the workflows of the `counted` checks still owe a pull request that was a draft. */
export function draftRuns({ seen, history }: Facts, counted: HostedCheck[]): DraftRuns {
  const owed: DraftRuns = { skipped: [], running: [], awaited: false };
  if (seen.pull.draft) return owed;
  const readying = eventsOf(history, "readying").findLast(({ head }) => head === seen.pull.head.sha);
  const isOld = ({ fromDraft, job }: HostedCheck): boolean =>
    Boolean(fromDraft || (job && readying?.runs.includes(job.run)));
  const names = (checks: HostedCheck[]): string[] => checks.map(({ name }) => name);

  for (const workflow of new Set(counted.flatMap((check) => check.workflow ?? []))) {
    const { old = [], fresh = [] } = Object.groupBy(
      seen.checks.filter((check) => check.workflow === workflow),
      (check) => (isOld(check) ? "old" : "fresh"),
    );
    if (old.length === 0 || !mayHeedDrafts(seen, workflow)) continue;
    owed.running.push(...names(fresh.filter(({ state }) => state === "pending")));
    // By workflow, because a skipped matrix has another name than its real jobs.
    const isReplaced = fresh.length > 0 && fresh.every(({ state }) => state === "passed");
    if (!isReplaced) owed.skipped.push(...names(old.filter(({ skipped }) => skipped)));
  }
  const wasDraft = readying !== undefined || seen.checks.some(isOld);
  const hasBegun = seen.checks.some((check) => check.workflow !== undefined && !isOld(check));
  return { ...owed, awaited: wasDraft && !hasBegun && seen.workflows.some(({ heedsDrafts }) => heedsDrafts) };
}
