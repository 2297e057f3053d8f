import * as v from "valibot";
import { DEFAULT_WAIT_MS } from "../config/defaults.ts";
import { describeApproval, describeGate } from "../pull/describe.ts";
import type { Approval } from "../pull/event-schema.ts";
import { approvalIn } from "../pull/events.ts";
import type { Approving, Refusal } from "../pull/merge/approve.ts";
import { approve, hasConfig, lookToApprove, type Member, membersOf } from "../pull/merge/approve.ts";
import type { Claim } from "../pull/merge/seen.ts";
import { markShown } from "../pull/merge/shown.ts";
import type { Withdrawal } from "../pull/merge/withdraw.ts";
import { approvedPulls, endApproval, finishWithdrawal, withdrawWhenStopped } from "../pull/merge/withdraw.ts";
import type { Session } from "../pull/session.ts";
import type { Decided } from "../pull/step.ts";
import { look } from "../pull/step.ts";
import { findSummary, isOpen, pullHistory } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import { watch } from "../pull/watch.ts";
import { AgentUnreachable } from "../repair/job.ts";
import { remoteNames } from "../repo/branch.ts";
import { HostedRepo } from "../repo/hosted.ts";
import type { Repo } from "../repo/repo.ts";
import { openRepo } from "../repo/repo.ts";
import type { Store } from "../store/store.ts";
import { DroverError, ExitCode, messageOf } from "../system/errors.ts";
import { sentence, shortSha } from "../system/text.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeFlag, maybeMs, maybeText, positive } from "./context.ts";
import type { PullReport } from "./pulls.ts";
import { gateChoices, noteDifference, reportOn, savedPull, sessionOn, whichPull } from "./pulls.ts";

const mergeInput = v.object({
  ...whichPull,
  ...gateChoices,
  /** These say what the user has seen: the commit, its base, where its diff began, and the flags of the gate. */
  sha: maybeText,
  base: maybeText,
  since: maybeText,
  shownGate: maybeText,
  method: v.optional(v.picklist(["merge", "squash", "rebase"])),
  /** Approve the pull requests below it too, and land them in order. */
  stack: maybeFlag,
  /** With `stack`, what the user has seen of each of those. Any other below it is then refused. */
  below: v.optional(v.array(v.object({ number: positive, sha: v.string(), base: v.string(), since: maybeText }))),
  /** Approve, and leave the rest to whoever takes the next step. */
  detach: maybeFlag,
  timeout: maybeMs,
  dryRun: maybeFlag,
});
export type MergeInput = v.InferInput<typeof mergeInput>;

/**
 * `approved` describes the approval, and `stack` is all that it covers, in the order of landing. A refusal's `pull` is the
 * one that was refused. `stillStands` is a reminder of an approval that outlasts this call.
 */
export type MergeResult = { pull: PullReport; stillStands?: string } & (
  | { outcome: "over" | "watched" }
  | { outcome: "refused"; refusal: Refusal }
  | { outcome: "would-approve"; approved: string; stack: PullReport[] }
  | { outcome: "approved"; approved: string; stack: PullReport[]; firstNeeds?: string }
);

function reminderOf({ number }: Session, approval: Approval | undefined): string | undefined {
  return (
    approval && `Your approval of ${shortSha(approval.sha)} stands. "drover merge ${number} --cancel" withdraws it.`
  );
}

async function seeItMerged(session: Session, deadline: number): Promise<Decided> {
  // It stops when the approval has ended, once drover's own entry is out of the queue and its last push has its status.
  const hasEnded = ({ summary, decision }: Decided): boolean =>
    !summary.merging && !["dequeue", "publish"].includes(decision.action?.type ?? "");
  try {
    return await watch(session, deadline, hasEnded);
  } catch (error) {
    if (!(error instanceof AgentUnreachable)) {
      const reminder = reminderOf(session, approvalIn(session.history()));
      if (reminder) session.options.say(reminder);
      throw error;
    }
    endApproval(session.store, session.subject.repo, session.number);
    throw new DroverError(
      `Not merged: it needs a repair, and the agent could not be reached. ${error.message}`,
      ExitCode.needsYou,
    );
  }
}

/** The pull request as the user was shown it, if it is named by that. */
function shownPull(store: Store, { repo, number, shownGate }: MergeInput): StoredSummary | undefined {
  if (repo === undefined) return undefined;
  const summary = savedPull(store, repo, number);
  if (shownGate === undefined || shownGate === describeGate(summary.choices)) return summary;
  throw new DroverError("Nothing was approved: a command has changed its flags since this page showed them.");
}

/** `--sha` speaks of the pull request that is named. So does `--base`, unless it names where the whole stack is going. */
function claimsOn(members: Member[], { base, ...named }: Claim, below: MergeInput["below"]): Approving[] {
  const top = members.at(-1);
  const baseIsOf = base === top?.summary.base ? top : members[0];
  return members.flatMap((member) => {
    const { session, facts } = member;
    if (!facts) return [];
    const shown = below?.find(({ number }) => number === session.number);
    if (below && !shown && member !== top)
      throw new DroverError(`Nothing was approved: it is built on #${session.number}, which you were not shown.`);
    const claim = {
      ...(member === top ? named : shown),
      base: (member === baseIsOf ? base : undefined) ?? shown?.base,
    };
    return [{ session, facts, claim }];
  });
}

/** Sees each merged in turn, and stops at the first that is not. */
async function landInOrder(store: Store, stack: Approving[], top: Session, timeout: number): Promise<MergeResult> {
  const deadline = Date.now() + timeout;
  const result = (session: Session, last: Decided): MergeResult => {
    const { merging } = last.summary;
    const lapse = !merging && last.facts && ({ state: "needs-you", reason: "the approval has ended" } as const);
    const standing = merging ? approvalIn(top.history()) : undefined;
    const stillStands = reminderOf(top, standing) ?? (session === top ? undefined : `#${top.number} is not merged.`);
    return { outcome: "watched", pull: { ...reportOn(store, last), ...lapse }, stillStands };
  };
  for (const { session } of stack.slice(0, -1)) {
    const last = await seeItMerged(session, deadline);
    if (last.summary.state !== "merged") return result(session, last);
    session.options.say(sentence(last.summary.reason));
  }
  return result(top, await seeItMerged(top, deadline));
}

/** Approves the commit that the user has seen, and sees it merged. */
export async function merge(context: OpContext, given: MergeInput): Promise<MergeResult> {
  const input = checked(mergeInput, given);
  const { store, attended } = context;
  const { sha, base, since, method, dryRun } = input;
  const assumedBase = shownPull(store, input)?.base;
  const session = await sessionOn(context, input, input);
  await using stopping = new AsyncDisposableStack();
  const heedStop = (one: Session): unknown => attended && !dryRun && stopping.use(withdrawWhenStopped(one));
  heedStop(session);

  const top = await lookToApprove(session, dryRun);
  const { facts } = top;
  const pull = reportOn(store, top);
  if (!facts) return { outcome: "over", pull };
  const members = input.stack ? await membersOf(top, dryRun) : [top];
  for (const lower of members.slice(0, -1)) heedStop(lower.session);
  const stack = claimsOn(members, { sha, base, since, assumedBase }, input.below);
  const answer = await approve(stack, { method, dryRun });
  if ("refusal" in answer) {
    const { refusal, of } = answer;
    if (!dryRun) noteDifference(context, of.session.subject, refusal.difference);
    const refused = reportOn(store, members.find((member) => member.session === of.session) ?? top);
    return { outcome: "refused", pull: refused, refusal, stillStands: reminderOf(session, approvalIn(facts.history)) };
  }

  const approved = answer.approvals.map(describeApproval).join(", and ");
  const reports = members.map((member) => reportOn(store, member));
  for (const {
    summary: { number, objection },
  } of members) {
    const text = `${objection?.login} has requested changes on #${number}. Its base requires no approval, so that does not hold the merge.`;
    if (objection?.holds === false) context.emit({ type: "warning", text });
  }
  if (input.testCmd && hasConfig(facts))
    context.emit({ type: "warning", text: "--test-cmd is not used here: the drover config's checks are the gate." });
  if (dryRun) return { outcome: "would-approve", pull, approved, stack: reports };
  if (attended) for (const member of members) markShown(store, member.session.subject, { base: member.summary.base });
  if (input.detach) {
    // The approval stands whether or not the forge answers again.
    const looks = await Promise.all(members.map((member) => look(member.session).catch(() => undefined)));
    // But a stop has withdrawn it.
    session.options.interrupt.stop.throwIfAborted();
    const firstNeeds = looks.find((one) => one?.summary.state === "needs-you")?.summary.reason;
    return { outcome: "approved", pull, approved, stack: reports, firstNeeds };
  }

  session.options.say(`You approved ${approved}`);
  // Awaited here, so that a stop is heeded until the end.
  return await landInOrder(store, stack, session, input.timeout ?? DEFAULT_WAIT_MS);
}

const cancelInput = v.object({ ...whichPull, dryRun: maybeFlag });

export interface MergeCancelled extends Pick<Withdrawal, "state"> {
  repo: string;
  pr: number;
  url?: string;
  sha?: string;
  base?: string;
  reason: string;
}

/** The current branch's pull requests. The store is asked first, so that an approval is found with no forge. */
async function ofCurrentBranch(repo: Repo): Promise<number[]> {
  const branches = (await remoteNames(repo)).map(({ branch }) => branch);
  const approved = approvedPulls(repo.store, repo.id);
  const own = approved.filter(({ branch = "" }) => branches.includes(branch)).map(({ number }) => number);
  if (own.length > 0) return own;
  try {
    return [(await (await HostedRepo.of(repo)).pull(undefined)).number];
  } catch (error) {
    const standing = approved.map(({ number }) => ` Your approval of #${number} stands.`).join("");
    throw new DroverError(`Nothing was withdrawn. ${messageOf(error)}${standing}`);
  }
}

/** The pull requests below it that were approved with it, and have yet to land. */
function approvedWith(store: Store, repo: string, number: number): number[] {
  const below = approvalIn(pullHistory(store, repo, number))?.below ?? [];
  return below.map((one) => one.number).filter((one) => isOpen(findSummary(store, repo, one) ?? { state: "waiting" }));
}

/** Withdraws the approval at once, and then takes the pull request out of the queue. */
export async function cancelMerge(
  context: OpContext,
  given: v.InferInput<typeof cancelInput>,
): Promise<MergeCancelled[]> {
  const { number: named, dryRun, ...which } = checked(cancelInput, given);
  const { store, cwd } = context;
  const here = which.repo === undefined ? await openRepo(store, cwd) : undefined;
  const repo = here?.id ?? savedPull(store, which.repo ?? "", named).repo;
  const asked = named === undefined && here ? await ofCurrentBranch(here) : [named ?? 0];
  const numbers = [...new Set(asked.flatMap((number) => [number, ...approvedWith(store, repo, number)]))];
  // From here on, a stop must not leave it in the queue.
  context.interrupt();
  const stood = numbers.filter((number) => !dryRun && endApproval(store, repo, number));
  const all: MergeCancelled[] = [];
  for (const pr of numbers) {
    const { state, message } = dryRun
      ? ({ state: "open", message: "would withdraw the approval." } as const)
      : await finishWithdrawal(store, { repo, number: pr }, stood.includes(pr), () =>
          sessionOn(context, { ...which, number: pr }),
        );
    if (state === "unknown" && !findSummary(store, repo, pr)) throw new DroverError(`#${pr}: ${message}`);
    const { url, sha, base } = findSummary(store, repo, pr) ?? {};
    all.push({ repo, pr, url, sha, base, state, reason: message });
  }
  return all;
}
