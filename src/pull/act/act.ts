import { pushCommit } from "../../change/push.ts";
import { rememberTrial } from "../../dispatch/stored.ts";
import { validateUnattended } from "../../dispatch/unattended.ts";
import { ForgeError } from "../../forge/forge.ts";
import { queueFlake } from "../../notify/outbox.ts";
import { warnOfReport, wasRefused } from "../../repo/publish.ts";
import { noteReportTried } from "../../repo/report/owed.ts";
import { recordFlake } from "../../store/flakes.ts";
import { unreachableCase } from "../../system/errors.ts";
import { requireRoom } from "../../system/files.ts";
import { shortSha } from "../../system/text.ts";
import { type Action, isSlow } from "../decision.ts";
import type { Candidate, Triage } from "../event-schema.ts";
import { land, markReady } from "../merge/land.ts";
import { fetchQueueCommit, readRemoval } from "../merge/queue.ts";
import type { FactsInHand } from "../observe/observe.ts";
import type { Session } from "../session.ts";
import { gateAccepted, tryRepair } from "./repair.ts";
import { reply } from "./reply.ts";
import { reviewCommit } from "./review.ts";
import { triage } from "./triage.ts";

/** `later`: it could not be done yet, and looking again at once would not help. */
// biome-ignore lint/suspicious/noConfusingVoidType: most actions have nothing to report
export type Acted = "later" | void;

async function validateCommit(
  session: Session,
  { commits: { head, base }, checks, seen, policy }: FactsInHand,
  sha: string,
): Promise<void> {
  const { hosted, options } = session;
  const [commit, config] = sha === head.sha ? [head, checks] : [await fetchQueueCommit(session, sha), undefined];
  const testCmd = seen.gate === "command" ? policy.testCmd : undefined;
  session.record({ type: "started", what: "validate", head: sha, testCmd });
  const { interrupt, display } = options;
  const how = { interrupt, display, config, base, keepGoing: true, publisher: hosted.publisher };
  const { runId, result, delivery } = await validateUnattended(hosted, commit, how);
  if (config) rememberTrial(session.store, sha, config, runId);
  options.say(`${shortSha(sha)}: ${result.description}`);
  if (result.lostTeardowns) options.say(result.lostTeardowns);
  warnOfReport(delivery, options.say);
}

async function publish({ hosted, number, options }: Session, sha: string): Promise<Acted> {
  const delivery = await hosted.publisher.publish(sha);
  noteReportTried(hosted, sha, number);
  warnOfReport(delivery, options.say);
  if (delivery.posted) return;
  if (wasRefused(delivery) || delivery.failure === "read-only")
    throw new ForgeError(delivery.failure === "unavailable" ? "unavailable" : "refused", delivery.message);
  return "later";
}

function saveFlake(session: Session, { checkId, name, signature, url, excerpt }: Triage): void {
  session.store.transaction(() => {
    const flake = {
      repo: session.subject.repo,
      signature: signature.id,
      title: signature.title,
      occurrence: checkId,
      check: name,
    };
    recordFlake(session.store, flake);
    queueFlake(session.store, session.hosted.settings, { ...flake, url, excerpt });
    session.record({ type: "flaked", checkId, title: signature.title });
  });
}

async function push(session: Session, { seen }: FactsInHand, { from, to }: Candidate): Promise<void> {
  const { hosted, forge, options } = session;
  const { repo, branch } = seen.pull.head;
  if (seen.outstandingLanded || !repo) return void session.record({ type: repo ? "pushed" : "dropped", to });
  const isOwnRepo = repo.owner.toLowerCase() === hosted.forge.address.owner.toLowerCase();
  if (isOwnRepo && branch === (await forge.defaultBranch())) {
    return void session.record({
      type: "refused",
      to,
      message: `drover does not push to ${branch}, the default branch.`,
    });
  }
  const result = await pushCommit(hosted, { repo, branch, from, to }, options.interrupt.stop);
  if (result.outcome === "refused") session.record({ type: "refused", to, message: result.message });
  else session.record({ type: result.outcome === "pushed" ? "pushed" : "dropped", to });
  if (result.outcome === "moved") options.say("The branch moved meanwhile, so nothing was pushed");
}

/** Carries out one action. The caller holds the pull request's lock. */
export async function act(session: Session, facts: FactsInHand, action: Action): Promise<Acted> {
  // Or a full disk would use up the tries within a second, and leave the pull request to the user.
  if (isSlow(action)) requireRoom();
  const { head } = action;
  switch (action.type) {
    case "validate":
      return validateCommit(session, facts, action.sha);
    case "review":
      return reviewCommit(session, facts, action.sha);
    case "publish":
      return publish(session, action.sha);
    case "triage":
      return triage(session, facts, action.failures);
    case "rerun":
      session.record({ type: "rerun", head, checkIds: action.checkIds });
      for (const run of action.runs) await session.forge.rerunFailedJobs(run);
      return;
    case "record-flake":
      return saveFlake(session, action.triage);
    case "fix":
    case "address":
    case "merge-base":
      return tryRepair(session, facts, action);
    case "gate":
      return gateAccepted(session, facts, action.candidate);
    case "push":
      return push(session, facts, action.candidate);
    case "reply":
      return reply(session, action);
    case "end-approval":
      return void session.record({ type: "unapproved", reason: action.reason, head });
    case "retarget":
      session.record({ type: "retargeting", parent: action.parent, from: action.from, to: action.to });
      return session.forge.editPull(session.number, { base: action.to });
    case "mark-ready":
      return markReady(session, facts);
    case "merge":
      return land(session, facts, action);
    case "read-removal":
      return readRemoval(session, facts, action.removal);
    case "dequeue":
      await session.forge.dequeue(session.number);
      return void session.record({ type: "dequeued" });
    default:
      return unreachableCase(action);
  }
}
