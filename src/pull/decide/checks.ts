import type { InboxEntry, InboxKey } from "../../change/inbox-entry.ts";
import { REVIEW_CONTEXT } from "../../config/names.ts";
import type { HostedCheck } from "../../forge/progress.ts";
import { someOf } from "../../system/text.ts";
import { MINUTE_MS } from "../../system/time.ts";
import type { Failure, Opinion } from "../decision.ts";
import { approvalIn, eventsOf, originOf, wasDiscarded } from "../events.ts";
import type { Facts, Seen } from "../facts.ts";
import { draftRuns } from "./drafts.ts";

const REGISTER_MS = 2 * MINUTE_MS;
const TAKEN_MS = 10 * MINUTE_MS;
const REQUIRED_MS = 30 * MINUTE_MS;
export const STUCK_MS = 360 * MINUTE_MS;

export function checkKey({ workflow, name }: Pick<HostedCheck, "workflow" | "name">): string {
  return `ci:${workflow ?? ""}/${name}`;
}

export function isSameRun(one: HostedCheck | undefined, other: HostedCheck | undefined): boolean {
  return one?.job !== undefined && one.job.run === other?.job?.run;
}

/** Gitea's required checks are patterns, in which `*` also matches a slash. */
export function satisfies(name: string, required: string): boolean {
  const flat = (text: string): string => text.toLowerCase().replaceAll("/", "\u0001");
  return flat(name) === flat(required) || new Bun.Glob(flat(required)).match(flat(name));
}

export function requires({ rules }: Seen, name: string): boolean {
  return rules.requiredChecks.some((required) => required !== "*" && satisfies(name, required));
}

export function wantsReview({ seen, policy }: Facts): boolean {
  return policy.reviews || requires(seen, REVIEW_CONTEXT);
}

export function isReview({ name, job }: HostedCheck): boolean {
  return !job && name.toLowerCase() === REVIEW_CONTEXT.toLowerCase();
}

/** The statuses for which drover goes by its own store. */
function ownContexts(facts: Facts): string[] {
  const { gate, validation } = facts.seen;
  return [
    ...(gate === "own" && validation ? [validation.context] : []),
    ...(wantsReview(facts) ? [REVIEW_CONTEXT] : []),
  ];
}

/** What the base requires, and neither drover nor any of `checks` stands for. */
function unreported(facts: Facts, checks: HostedCheck[]): string[] {
  const reported = [...checks.map(({ name }) => name), ...ownContexts(facts)];
  return facts.seen.rules.requiredChecks.filter((required) => !reported.some((name) => satisfies(name, required)));
}

/** Whether the local checks, or one that the base requires, have yet to begin. */
export function hasChecksToCome(facts: Facts): boolean {
  const { gate, validation, checks } = facts.seen;
  return (gate !== "none" && !validation) || unreported(facts, checks).length > 0;
}

export function hostedChecks(facts: Facts): HostedCheck[] {
  const own = ownContexts(facts).map((name) => name.toLowerCase());
  const { checks, rules } = facts.seen;
  const hosted = checks.filter((check) => check.job || !(isReview(check) || own.includes(check.name.toLowerCase())));
  const isRequired = ({ name, state }: HostedCheck): boolean =>
    state === "awaiting-approval" || rules.requiredChecks.some((required) => satisfies(name, required));
  const sumsUp = ({ id }: HostedCheck): boolean =>
    eventsOf(facts.history, "triaged").some(({ triage }) => triage.checkId === id && triage.cause === "summary");
  // A required job stands for its whole run if it sums that up, or if it is skipped: a forge takes it for passed then,
  // even when that is because a job before it failed.
  const wholeRuns = new Set(
    hosted.flatMap((check) => (isRequired(check) && (check.skipped || sumsUp(check)) && check.job?.run) || []),
  );
  const counts = (check: HostedCheck): boolean => isRequired(check) || wholeRuns.has(check.job?.run ?? "");
  // Once the user has approved, a base that says which checks it requires is taken at its word.
  if (approvalIn(facts.history) && rules.requiredChecks.length > 0) return hosted.filter(counts);
  return facts.policy.local ? [] : hosted;
}

/** No local check has run on the head, and no hosted one: of those that the base requires, if it requires any. */
export function isUntested({ seen }: Facts): boolean {
  const hosted = seen.checks.filter((check) => !isReview(check));
  const required = hosted.filter(({ name }) => requires(seen, name));
  return seen.gate === "none" && (required.length > 0 ? required : hosted).every(({ skipped }) => skipped);
}

export function failures(facts: Facts): Failure[] {
  const { validation } = facts.seen;
  const local =
    validation?.state === "failure"
      ? validation.failed.length > 0
        ? validation.failed
        : [validation.description]
      : [];
  const { runId } = validation ?? {};
  return [
    ...local.map((name) => ({ id: `${runId}:${name}`, key: `local:${name}`, name, url: "", runId })),
    ...hostedChecks(facts)
      .filter(({ state }) => state === "failed")
      .map((hosted) => ({ id: hosted.id, key: checkKey(hosted), name: hosted.name, url: hosted.url, hosted })),
  ];
}

export function notice(key: InboxKey, title: string, url?: string): InboxEntry {
  return { key, kind: "notice", title, url };
}

/** What has yet to judge drover's own commit: the checks that failed before it, or any if none ran on this machine. */
function owedOnRepair({ seen, history }: Facts, checks: HostedCheck[]): string[] {
  const head = seen.pull.head.sha;
  const origin = originOf(history, head);
  if (origin === head) return [];
  const reported = new Set(checks.map(checkKey));
  const owed = eventsOf(history, "triaged")
    .filter((event) => originOf(history, event.head) === origin && event.triage.cause === "real")
    .filter(({ triage: { key } }) => key.startsWith("ci:") && !reported.has(key))
    .map(({ triage }) => triage.name)
    // A workflow that could not start is listed by its own name, and by its jobs' once it can.
    .filter((name) => !checks.some(({ workflow }) => workflow === name));
  // Clean merges keep a stack in step even where there is no CI to wait for.
  const withoutCi = new Set(eventsOf(history, "prepared").flatMap(({ candidate, noCi }) => (noCi ? candidate.to : [])));
  const expectsCi = originOf(history, head, ({ cleanMerge, to }) => cleanMerge && withoutCi.has(to)) !== origin;
  const untested = seen.gate === "none" && checks.length === 0 && expectsCi;
  return owed.length === 0 && untested ? ["hosted CI"] : [...new Set(owed)];
}

/** All that is left is jobs that the base does not require, in runs that no runner has ever begun. */
function lacksOnlyRunner({ seen, history, policy }: Facts, checks: HostedCheck[]): boolean {
  const left = checks.filter(({ state }) => state !== "passed");
  const hasBegun = (job: HostedCheck): boolean =>
    checks.some((other) => isSameRun(job, other) && !other.queued && !other.skipped);
  // A job that is queued for a second try has had a runner.
  const hasFailed = eventsOf(history, "triaged").some(({ head }) => head === seen.pull.head.sha);
  const isUntaken = (job: HostedCheck): boolean => job.queued === true && !requires(seen, job.name) && !hasBegun(job);
  return (
    !policy.local && seen.validation?.state === "success" && !hasFailed && left.length > 0 && left.every(isUntaken)
  );
}

/** The hosted checks that have not passed or failed: running, not yet registered, cancelled or held for approval. */
export function onUnfinishedChecks(facts: Facts): Opinion {
  const { seen, policy } = facts;
  if (policy.local && !approvalIn(facts.history)) return {};
  const head = seen.pull.head.sha;
  const checks = hostedChecks(facts);
  const named = (state: HostedCheck["state"]): string[] =>
    checks.filter((check) => check.state === state).map(({ name }) => name);
  const draft = draftRuns(facts, checks);
  const pending = [...new Set([...named("pending"), ...draft.running])];
  const [cancelled, unapproved] = [named("cancelled"), named("awaiting-approval")];
  const missing = unreported(facts, checks);
  const age = seen.now - seen.headSince;

  if (unapproved.length > 0)
    return { needs: [notice(`approval:${head}`, `A maintainer has to approve the run of ${someOf(unapproved)}`)] };
  if (missing.length === 0 && lacksOnlyRunner(facts, checks)) {
    const names = someOf(named("pending"), 2);
    const remedy =
      seen.rules.requiredChecks.length > 0
        ? 'The required checks have passed, so "drover merge" does not wait for that'
        : 'Your own checks have passed. With --local, "drover babysit" and "drover merge" have a model review it instead';
    if (age < TAKEN_MS)
      return { waits: [`a runner to take ${names} (ten minutes at most)`], wakeAt: seen.headSince + TAKEN_MS };
    return { needs: [notice(`untaken:${head}`, `No runner has taken ${names}. ${remedy}`)] };
  }
  if (pending.length > 0) {
    return age < STUCK_MS
      ? { waits: [someOf(pending)], wakeAt: seen.headSince + STUCK_MS }
      : { needs: [notice(`stuck:${head}`, `${someOf(pending)} has not finished in six hours`)] };
  }
  if (named("failed").length > 0) return {};
  if (cancelled.length > 0)
    return { needs: [notice(`cancelled:${head}`, `${someOf(cancelled)} was cancelled, and has not run again`)] };
  const isAwaited = draft.awaited && (checks.length > 0 || !policy.local);
  if ((isAwaited || draft.skipped.length > 0) && age < REGISTER_MS) {
    const what = draft.skipped.length > 0 ? someOf(draft.skipped) : "the workflows";
    return { waits: [`${what} to run, now that it is not a draft`], wakeAt: seen.headSince + REGISTER_MS };
  }
  if (draft.skipped.length > 0 && !wasDiscarded(facts.history, `draft:${head}`)) {
    const remedy = "Push again, or close and reopen it, to start a run. Discard this to go on without one";
    return {
      needs: [
        notice(`draft:${head}`, `${someOf(draft.skipped)} was skipped on the draft, and has not run since. ${remedy}`),
      ],
    };
  }
  if (missing.length > 0) {
    const what = `${someOf(missing)}, which ${seen.pull.base.branch} requires`;
    return age < REQUIRED_MS
      ? { waits: [what], wakeAt: seen.headSince + REQUIRED_MS }
      : { needs: [notice(`missing:${head}`, `Nothing has reported ${what}`)] };
  }
  if (policy.local || (approvalIn(facts.history) && seen.rules.requiredChecks.length > 0)) return {};
  const owed = owedOnRepair(facts, checks);
  if (owed.length > 0) {
    const key = `unjudged:${head}` as const;
    if (age < REQUIRED_MS)
      return { waits: [`${someOf(owed)} to judge the repair`], wakeAt: seen.headSince + REQUIRED_MS };
    if (!wasDiscarded(facts.history, key))
      return { needs: [notice(key, `Nothing has come from ${someOf(owed)} since drover's repair`)] };
  }
  // Another app's status often arrives before the first job does.
  if (!seen.hasWorkflows || checks.some(({ job }) => job)) return {};
  if (age < REGISTER_MS && !seen.actionsOff) {
    const waits = ["the commit's workflows to start (two minutes at most)"];
    return { waits, wakeAt: seen.headSince + REGISTER_MS };
  }
  // A path filter may be the reason, but with no local checks either, nothing has tested this commit.
  const key = `untested:${head}` as const;
  const untested = seen.gate === "none" && checks.length === 0 && !wasDiscarded(facts.history, key);
  return untested
    ? { needs: [notice(key, "Its workflows never started, so nothing has tested it. Discard this to go on")] }
    : {};
}
