import { Hosted } from "../repo/hosted.ts";
import { openProject } from "../repo/repo.ts";
import { loadSettings } from "../config/settings.ts";
import { identityOf, type RepoAddress } from "../forge/forge.ts";
import { holdsRepository } from "../git/clone.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import type { Action } from "./decision.ts";
import type { PullEvent } from "./event-schema.ts";
import { recordOnPull } from "./history.ts";
import type { InboxItem, Verb } from "../status/pull-inbox.ts";
import { Session, type SessionOptions } from "./session.ts";
import { advance, type Look, look } from "./step.ts";
import { findView } from "./view.ts";
import type { PullView } from "./view-schema.ts";

const DELIVERIES: Action["type"][] = ["gate", "push", "publish", "reply"];

/**
 * Opens a repository as the user last had it: through their clone, if that is still there and still has it as a remote.
 * One that is there and fails to open stops only pushes, so that an approval can still be withdrawn.
 */
export async function reopen(address: RepoAddress, clone: string | undefined): Promise<Hosted> {
  const user = clone && holdsRepository(clone) ? await openProject(clone).catch(messageOf) : undefined;
  if (typeof user !== "object") {
    const hosted = await Hosted.open(address, await loadSettings());
    hosted.cloneFault = user && `${clone} could not be opened, so its pre-push hook could not have its say. ${user}`;
    return hosted;
  }
  const { all, base } = user.remotes;
  const remote = [base, ...all].find((known) => known?.identity === identityOf(address));
  return Hosted.open(address, user.settings, remote && { ...user, remotes: { all, base: remote } });
}

function eventFor(
  { key, kind, commit = "", draft = "" }: InboxItem,
  verb: Verb,
  head: string,
  text: string | undefined,
): PullEvent {
  if (verb === "send") return { type: "released", key, text: text ?? draft };
  if (verb === "accept") return { type: "accepted", to: commit };
  if (verb === "retry") return { type: "retry" };
  // A cap or a conflict has the same key when a later commit runs into it, and is news again then.
  return { type: "discarded", key, head: kind === "cap" || kind === "conflict" ? head : undefined };
}

/** Records the user's word on an inbox item, and delivers what that sets free. It starts no new repair. */
export async function settle(
  item: InboxItem & { pr: number },
  verb: Verb,
  text: string | undefined,
  options: Omit<SessionOptions, "choices">,
): Promise<Look | undefined> {
  if (text?.trim() === "") throw new DroverError("The reply is empty, so nothing was sent.");
  const view = findView(item.repo, item.pr) as PullView;
  const event = eventFor(item, verb, view.sha, text);
  if (verb === "discard") return void recordOnPull(item.repo, item.pr, event);

  const session = await Session.open(await reopen(view.address, view.clone), item.pr, {
    ...options,
    choices: view.choices ?? {},
  });
  if (!(await look(session)).decision.needs.some(({ key }) => key === item.key)) {
    throw new DroverError("The pull request has changed, and that item no longer applies.");
  }
  session.record(event);
  return advance(session, ({ decision: { action } }) => action !== undefined && DELIVERIES.includes(action.type));
}
