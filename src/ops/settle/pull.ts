import { moneyLimitOf } from "../../change/budget.ts";
import { describeSetback, HALT } from "../../change/decide.ts";
import { withoutRetryAdvice } from "../../forge/http/failures.ts";
import type { Action } from "../../pull/decision.ts";
import { failedAcceptance, isHeeded, lastReview } from "../../pull/events.ts";
import { usersReplies } from "../../pull/replies.ts";
import { Session, type SessionOptions } from "../../pull/session.ts";
import { advancePull, type Decided, look } from "../../pull/step.ts";
import { keyOf, pullHistory, recordOnPull, saveSummary } from "../../pull/stored.ts";
import type { StoredSummary } from "../../pull/summary-schema.ts";
import { HostedRepo } from "../../repo/hosted.ts";
import { balancesOf } from "../../run/budget.ts";
import { type InboxItem, itemsOf } from "../../status/items.ts";
import { isInDoubt } from "../../status/replies.ts";
import type { Store } from "../../store/store.ts";
import { DroverError } from "../../system/errors.ts";
import { Presence } from "../../system/presence.ts";
import { shortSha } from "../../system/text.ts";
import { providerForPull } from "../../task/provider.ts";
import { savedPull } from "../pulls.ts";
import { blockedBy, HALTED, raise, type Settled, type Word, whoPays } from "./word.ts";

const DELIVERIES: Action["type"][] = ["gate", "push", "publish", "reply"];

async function reopen({ address, clone, number }: StoredSummary, options: SessionOptions): Promise<Session> {
  return new Session(await HostedRepo.reopen(options.store, address, clone), number, options);
}

function deliver(session: Session): Promise<Decided> {
  return advancePull(session, ({ decision: { action } }) => action !== undefined && DELIVERIES.includes(action.type));
}

function babysitOf({ number }: StoredSummary): string {
  return `drover babysit ${number}`;
}

function whoPaysFor(store: Store, summary: StoredSummary): Promise<string> {
  return whoPays(store, summary.clone, providerForPull(store, summary));
}

function outlook({ summary, decision: { action, reason } }: Decided): Omit<Settled, "outcome"> {
  if (!action) return { message: `#${summary.number}: ${reason}.` };
  return { message: `#${summary.number}: next is to ${reason}.`, next: babysitOf(summary) };
}

/** How a reply stands now, in the words of its item. Nothing once it is posted. */
function standingOf(store: Store, { repo, number }: StoredSummary, { id }: InboxItem): string | undefined {
  const item = itemsOf(store, savedPull(store, repo, number)).find((one) => one.id === id);
  return item && `${item.title}. ${item.note}`;
}

function mayBePosted(store: Store, summary: StoredSummary, { key }: InboxItem): boolean {
  const reply = usersReplies(pullHistory(store, summary.repo, summary.number)).get(key);
  return reply !== undefined && (reply.isPosted || isInDoubt(reply, summary));
}

/** The text is stored before the forge is asked anything, so that no failure loses it. */
async function send(summary: StoredSummary, item: InboxItem, word: Word, options: SessionOptions): Promise<Settled> {
  const [{ repo, number }, { key, author, url }, { store }] = [summary, item, options];
  const text = word.text ?? item.draft ?? "";
  if (text.trim() === "") throw new DroverError("The reply is empty, so nothing was sent.");
  const released = recordOnPull(store, repo, number, { type: "released", key, text, author, url });
  saveSummary(store, { ...summary, hasUnsettledReply: true });
  let then: Omit<Settled, "outcome">;
  try {
    then = outlook(await deliver(await reopen(summary, options)));
  } catch (error) {
    const message = withoutRetryAdvice(error);
    const wasAsked = pullHistory(store, repo, number).some(
      (event) => event.id > released && event.type === "replying" && event.key === key,
    );
    if (options.interrupt.stop.aborted) throw error;
    if (!wasAsked) recordOnPull(store, repo, number, { type: "unreplied", key, outcome: "unasked", message });
    then = { message: `Then drover could not go on: ${message}`, next: babysitOf(summary) };
  }
  const unposted = standingOf(store, summary, item);
  if (unposted) return { outcome: "blocked", message: unposted };
  return { outcome: "done", ...then, message: `Your reply is posted. ${then.message}` };
}

/** Or its summary would still say that posting the reply comes next. A live process corrects that by itself. */
function callOffReply(store: Store, summary: StoredSummary, { kind }: InboxItem): void {
  if (kind === "sending" && summary.state === "working" && !new Presence().has(keyOf(summary)))
    saveSummary(store, { ...summary, state: "needs-you", reason: "you held back your reply" });
}

/** It asks no forge. */
function cancel(store: Store, summary: StoredSummary, item: InboxItem): Settled {
  const { repo, number, sha, needs } = summary;
  if (item.kind === "setback") {
    recordOnPull(store, repo, number, { type: "halted", head: sha });
    const others = needs.filter(({ key }) => key !== item.key);
    saveSummary(store, { ...summary, state: "needs-you", reason: HALT.title, needs: [...others, HALT] });
    return { outcome: "done", message: HALTED };
  }
  recordOnPull(store, repo, number, { type: "recalled", key: item.key });
  callOffReply(store, summary, item);
  const outcome = mayBePosted(store, summary, item) ? "unmet" : "done";
  return { outcome, message: standingOf(store, summary, item) ?? "Your reply is discarded." };
}

/** What becomes of the thing that a discarded item was about. */
async function afterDiscard(store: Store, summary: StoredSummary, item: InboxItem): Promise<string> {
  const { kind, key, commit = "" } = item;
  const name = `#${summary.number}`;
  if (kind === "change") {
    const again = "What it was to mend still stands, so the agent tries again if a try is left.";
    return `Discarded ${shortSha(commit)}, which was not pushed. ${again} ${await whoPaysFor(store, summary)}`;
  }
  if (key.startsWith("reply:")) {
    const doubt = mayBePosted(store, summary, item) ? " The forge may have it from an earlier try." : "";
    return `Discarded. drover will not post that reply.${doubt}`;
  }
  if (kind === "setback" || key.startsWith("fault:")) return `Discarded. drover goes on trying with ${name}.`;
  if (key.startsWith("unapproved:")) return `Discarded. ${name} is not merged unless you approve it again.`;
  if (key.startsWith("unposted:")) return `Discarded. ${name} still needs that from a maintainer.`;
  if (isHeeded(key)) return `Discarded. drover no longer holds ${name} back for that.`;
  const until = moneyLimitOf(item) ? "there is money again" : kind === "notice" ? "it changes" : "the next push";
  return `Discarded, which only hides it. It still holds ${name} back, and drover leaves it so until ${until}.`;
}

/** It asks no forge. */
async function discard(store: Store, summary: StoredSummary, item: InboxItem): Promise<Settled> {
  const { kind, key } = item;
  // A cap or a conflict has the same key when a later commit runs into it, and is news again then.
  const head = kind === "cap" || kind === "conflict" ? summary.sha : undefined;
  recordOnPull(store, summary.repo, summary.number, { type: "discarded", key, head });
  callOffReply(store, summary, item);
  const isFreed = isHeeded(key) && summary.state === "needs-you" && itemsOf(store, summary).length === 0;
  const message = await afterDiscard(store, summary, item);
  return { outcome: "done", message, next: isFreed ? babysitOf(summary) : undefined };
}

async function afterAccept(store: Store, last: Decided, commit: string): Promise<Settled> {
  const { summary, decision } = last;
  const history = pullHistory(store, summary.repo, summary.number);
  const { message, next } = outlook(last);
  const isPushed = history.some((event) => event.type === "pushed" && event.to === commit);
  const failure = failedAcceptance(history, summary.sha);
  if (isPushed || !failure) return { outcome: isPushed ? "done" : "unmet", message, next };
  const setback = decision.needs.find(({ kind }) => kind === "setback");
  const then = setback ? `${setback.note} ${await whoPaysFor(store, summary)}` : message;
  return { outcome: "unmet", message: `${describeSetback(commit, failure.reason)}. ${then}`, next };
}

export async function settleForPull(
  summary: StoredSummary,
  item: InboxItem,
  word: Word,
  options: SessionOptions,
): Promise<Settled> {
  const [{ verb }, { store }, { commit = "" }] = [word, options, item];
  if (verb === "discard") return discard(store, summary, item);
  if (verb === "cancel") return cancel(store, summary, item);
  if (verb === "send") return send(summary, item, word, options);

  const session = await reopen(summary, options);
  if (!(await look(session)).decision.needs.some(({ key }) => key === item.key)) {
    throw new DroverError("The pull request has changed, and that item no longer applies.");
  }
  if (verb === "raise")
    raise(store, session.subject, item, word, () =>
      balancesOf(store, session.spender(lastReview(session.history())?.at)),
    );
  else session.record(verb === "accept" ? { type: "accepted", to: commit } : { type: "retry" });
  try {
    const last = await deliver(session);
    return verb === "accept" ? await afterAccept(store, last, commit) : { outcome: "done", ...outlook(last) };
  } catch (error) {
    return blockedBy(error, options, word, babysitOf(summary));
  }
}
