import type { InboxEntry } from "../../change/inbox-entry.ts";
import { someOf } from "../../system/text.ts";
import { MINUTE_MS } from "../../system/time.ts";
import type { Failure, Opinion } from "../decision.ts";
import type { Cause, Triage } from "../event-schema.ts";
import { eventsOf, sinceRetry } from "../events.ts";
import type { Facts } from "../facts.ts";
import { checkKey, failures, hostedChecks, isSameRun, notice } from "./checks.ts";

const MOST_RERUNS = 2;
const RERUN_SHOWS_MS = 2 * MINUTE_MS;
const BASE_RECHECK_MS = 5 * MINUTE_MS;

export interface CiDiagnosis extends Opinion {
  /** The failures that are this pull request's own. */
  real: Triage[];
  /** A failure was the base's, and the base has since been mended. */
  wantsBase: boolean;
}

function reruns({ seen, history }: Facts): { at: number; checkIds: string[] }[] {
  return eventsOf(sinceRetry(history), "rerun").filter(({ head }) => head === seen.pull.head.sha);
}

function onSuspects(facts: Facts, suspects: Failure[]): Opinion {
  const { now } = facts.seen;
  const justAsked = reruns(facts)
    .filter(({ at }) => now - at < RERUN_SHOWS_MS)
    .flatMap(({ checkIds }) => checkIds);
  if (suspects.some(({ id }) => justAsked.includes(id))) return { waits: ["the re-run to start"], wakeAt: now };
  if (suspects.some(({ hosted }) => !hosted?.job?.runFinished))
    return { waits: ["the run to finish, so that its failed jobs can run again"], wakeAt: now };
  const runs = [...new Set(suspects.map(({ hosted }) => hosted?.job?.run ?? ""))];
  return runs.length > 0 ? { action: { type: "rerun", runs, checkIds: suspects.map(({ id }) => id) } } : {};
}

/** A check that failed on this head and now passes on it. */
function newFlake(facts: Facts): Triage | undefined {
  const { seen, history } = facts;
  // One job can run twice on a commit, for the push and for the pull request.
  const tries = Map.groupBy(hostedChecks(facts), checkKey);
  const recorded = new Set(eventsOf(history, "flaked").map(({ checkId }) => checkId));
  return eventsOf(history, "triaged").find(
    ({ head, triage }) =>
      head === seen.pull.head.sha &&
      ["suspect", "real"].includes(triage.cause) &&
      tries.get(triage.key)?.every(({ state }) => state === "passed") &&
      !recorded.has(triage.checkId),
  )?.triage;
}

/** Sorts the failed checks by their cause, and deals with each that needs no agent. */
export function diagnoseChecks(facts: Facts): CiDiagnosis {
  const { seen, history } = facts;
  const head = seen.pull.head.sha;
  const nothing = { real: [], wantsBase: false };
  const flake = newFlake(facts);
  if (flake) return { ...nothing, action: { type: "record-flake", triage: flake } };

  const triaged = eventsOf(history, "triaged").filter((event) => event.head === head);
  const found = failures(facts).map((failure) => ({
    failure,
    last: triaged.findLast(({ triage }) => triage.checkId === failure.id),
  }));
  const recheckAt = ({ last }: (typeof found)[number]): number =>
    last?.baseUnfinished ? last.at + BASE_RECHECK_MS : Number.POSITIVE_INFINITY;
  const unread = found.filter(
    (one) =>
      !one.last || (one.last.triage.cause === "base" && one.last.base !== seen.baseSha) || recheckAt(one) <= seen.now,
  );
  if (unread.length > 0)
    return { ...nothing, action: { type: "triage", failures: unread.map(({ failure }) => failure) } };

  const mayRerun = (failure: Failure): boolean => seen.canRerun && failure.hosted?.job !== undefined;
  const rerunsLeft = reruns(facts).length < MOST_RERUNS;
  const leaders = found.filter(({ last }) => last?.triage.cause !== "summary");
  const by = Map.groupBy(found, ({ failure, last }): Cause | "rerun" | "follows" | "outdated" => {
    const cause = last?.triage.cause ?? "real";
    if (cause === "summary") {
      if (leaders.some((leader) => isSameRun(leader.failure.hosted, failure.hosted))) return "follows";
      // During a re-run its old result stands, until the jobs before it are done.
      if (failure.hosted?.job?.runFinished === false) return "outdated";
    }
    if ((cause !== "suspect" && cause !== "runner") || !mayRerun(failure)) return cause;
    if (
      rerunsLeft ||
      reruns(facts).some(({ at, checkIds }) => checkIds.includes(failure.id) && seen.now - at < RERUN_SHOWS_MS)
    )
      return "rerun";
    return cause === "suspect" ? "real" : cause;
  });
  const needs: InboxEntry[] = [];
  const tell = (cause: Cause, title: (names: string) => string): void => {
    const group = by.get(cause)?.map(({ failure }) => failure);
    if (group) needs.push(notice(`${cause}:${head}`, title(someOf(group.map(({ name }) => name))), group[0]?.url));
  };
  tell(
    "billing",
    () =>
      'Hosted CI did not start, because of a spending limit or a payment. "drover babysit --local" needs no CI minutes',
  );
  const { branch } = seen.pull.base;
  const doubt =
    seen.validation?.control?.cause === "unclear" ? `, in the sandbox at least ("drover check ${branch}" tells)` : "";
  tell("base", (names) => `${names} fails on ${branch} too${doubt}, so it is not this pull request's fault`);
  tell("runner", (names) => `${names} lost its runner`);
  const remedy = seen.readOnly ? "ask a maintainer to run it again" : "run it again on the forge";
  tell("suspect", (names) => `${names} looks flaky, and cannot be re-run from here; ${remedy}`);
  tell(
    "summary",
    (names) => `${names} only sums up other jobs, and none of them failed: was one cancelled or skipped?`,
  );
  for (const { failure, last } of by.get("setup") ?? []) {
    const title = `${failure.name} failed for want of a permission or a tool, which no commit can mend`;
    needs.push({ ...notice(`setup:${head}:${failure.key}`, title, failure.url), detail: last?.triage.excerpt });
  }

  // While the base fails a local check, no repair could get through the gate.
  const gateShut = by.get("base")?.some(({ failure }) => failure.runId);
  const real = gateShut ? [] : (by.get("real") ?? []).flatMap(({ last }) => (last ? [last.triage] : []));
  const wasBases = (key: string): boolean =>
    triaged.some(({ triage }) => triage.key === key && triage.cause === "base");
  // A repair makes a new commit, which runs everything again anyway.
  const suspects: Opinion =
    real.length > 0
      ? {}
      : onSuspects(
          facts,
          (by.get("rerun") ?? []).map(({ failure }) => failure),
        );
  const soonest = Math.min(suspects.wakeAt ?? Number.POSITIVE_INFINITY, ...found.map(recheckAt));
  const wakeAt = Number.isFinite(soonest) ? soonest : undefined;
  const outdated = (by.get("outdated") ?? []).map(({ failure }) => `${failure.name} to sum up its run`);
  const waits = [...(suspects.waits ?? []), ...outdated];
  return { ...suspects, waits, wakeAt, needs, real, wantsBase: seen.behind && real.some(({ key }) => wasBases(key)) };
}
