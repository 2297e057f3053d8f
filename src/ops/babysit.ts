import * as v from "valibot";
import { DEFAULT_WAIT_MS } from "../config/defaults.ts";
import { ARMS } from "../config/names.ts";
import { isClear } from "../pull/decision.ts";
import { approvalIn, isStopped, originOf } from "../pull/events.ts";
import { agentsSession } from "../pull/for-agent.ts";
import { markNamed } from "../pull/merge/shown.ts";
import type { Decided } from "../pull/step.ts";
import { look } from "../pull/step.ts";
import { watch } from "../pull/watch.ts";
import { withCounterpart } from "../store/events.ts";
import type { Store } from "../store/store.ts";
import { pullSubject } from "../store/subject.ts";
import { isForAgent } from "../system/for-agent.ts";
import type { OpContext } from "./context.ts";
import { checked, maybeFlag, maybeMs, maybeText } from "./context.ts";
import type { PullReport, WhichPull } from "./pulls.ts";
import { gateChoices, reportOn, sessionOn, whichPull } from "./pulls.ts";

export const babysitInput = v.object({
  ...whichPull,
  ...gateChoices,
  only: v.optional(v.array(v.picklist(ARMS))),
  provider: maybeText,
  dynamicSkip: maybeFlag,
  /** Do what can be done now, and wait for nothing. */
  once: maybeFlag,
  timeout: maybeMs,
  dryRun: maybeFlag,
});
export type BabysitInput = v.InferInput<typeof babysitInput>;

const APPROVED = {
  state: "waiting",
  reason: 'you have approved it, so "drover merge" or the service takes it from here',
} as const;

/** An approval may stand from an earlier command, but babysit itself never merges or marks ready. */
function isLeftToUser({ decision, facts }: Decided): boolean {
  // One that is given while an agent waits.
  if (isForAgent() && facts && approvalIn(facts.history)) return true;
  return decision.action?.type === "merge" || decision.action?.type === "mark-ready";
}

/** Naming the head introduces it to the user. A task knows which commits are its own, and its commands show those. */
function noteNamed(store: Store, { summary, facts }: Decided): void {
  const { repo, number, sha, base } = summary;
  if (withCounterpart(store, pullSubject(repo, number)).length > 1) return;
  const history = facts?.history ?? [];
  markNamed(store, summary, { sha, base }, (shown) => originOf(history, sha) === originOf(history, shown));
}

/** Repairs a pull request until it is green or needs the user. `isClear`: nothing is left to do. */
export async function babysit(context: OpContext, given: BabysitInput): Promise<PullReport & { isClear: boolean }> {
  const input = checked(babysitInput, given);
  const { dryRun = false } = input;
  const asked = await sessionOn(context, input, input);
  const session = isForAgent() ? agentsSession(asked) : asked;
  if (input.provider) await session.agent();
  if (!dryRun && isStopped(session.history())) session.record({ type: "resumed" });
  const deadline = input.once ? 0 : Date.now() + (input.timeout ?? DEFAULT_WAIT_MS);
  const pushes = (): number => session.history().filter(({ type }) => type === "pushed").length;
  const before = pushes();
  const last = dryRun ? await look(session, true) : await watch(session, deadline, isLeftToUser);
  if (context.attended && !dryRun) noteNamed(context.store, last);
  const { state } = last.decision;
  if (context.attended && state !== "merged" && pushes() > before)
    session.options.say('drover pushed from its own copy, so run "git pull" on that branch');
  return {
    ...reportOn(context.store, last),
    ...(isLeftToUser(last) && APPROVED),
    isClear: isClear(state) || state === "merged",
  };
}

/** Stays with a pull request, and merges it if that has been approved. */
export async function followPull(context: OpContext, which: WhichPull): Promise<PullReport> {
  const session = await sessionOn(context, checked(v.object(whichPull), which));
  return reportOn(context.store, await watch(session, Date.now() + DEFAULT_WAIT_MS));
}
