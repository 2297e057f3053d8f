import * as v from "valibot";
import { findView, nameOf } from "../pull/view.ts";
import type { PullView } from "../pull/view-schema.ts";
import { Rounds } from "../service/rounds.ts";
import type { Swept } from "../service/sweep/sweep.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { lockPath, tryLock } from "../system/lock.ts";
import type { Context } from "./context.ts";
import { callerOf, checked, maybeMs, wholeNumber } from "./context.ts";

const names = v.optional(v.array(v.string()));
const sweepInput = v.object({
  sinceMs: maybeMs,
  owners: names,
  repos: names,
  jobs: v.optional(wholeNumber),
  dryRun: v.optional(v.boolean(), false),
});

export interface SweptPull
  extends Pick<Swept, "activity" | "reason">,
    Pick<PullView, "repo" | "title" | "url" | "state"> {
  name: string;
  pr: number;
  /** Set for one that was worked on. */
  next?: string;
  failed: boolean;
}

export interface Sweep {
  pulls: SweptPull[];
  problems: string[];
  /** Why Slack or Linear was not told. */
  unsent: string[];
}

/** An approved merge goes on even in a repository that is otherwise only listed. */
function isWorkedOn({ view, activity }: Swept): boolean {
  return activity === "active" || (activity === "reported" && Boolean(view.merging));
}

async function outcomeOf(swept: Swept, rounds: Rounds, dryRun: boolean): Promise<PullView> {
  const { view } = swept;
  if (!isWorkedOn(swept)) return view;
  if (!dryRun) return findView(rounds.tending.store, view.repo, view.number) ?? view;
  const { nextAction } = await import("../service/sweep/tend.ts");
  return nextAction(view, rounds.tending).catch((error) => ({
    ...view,
    fault: { message: messageOf(error), count: 1, retryAt: 0 },
  }));
}

/** Looks at all the user's pull requests once, and does what is due. */
export async function sweepOnce(context: Context, given: v.InferInput<typeof sweepInput>): Promise<Sweep> {
  const input = checked(sweepInput, given);
  const { dryRun } = input;
  using lock = dryRun ? undefined : tryLock(lockPath("sweep"));
  if (!dryRun && !lock) throw new DroverError("Another sweep is under way.");
  const { store, interrupt, say } = callerOf(context);
  const rounds = new Rounds({ store, interrupt, say });
  const plan = await rounds.start({ ...input, workingHours: true });
  await rounds.finish();
  interrupt.stop.throwIfAborted();
  const notices = dryRun ? [] : await rounds.notify();

  const pulls: SweptPull[] = [];
  for (const swept of plan.pulls) {
    const view = await outcomeOf(swept, rounds, dryRun);
    const { repo, number, title, url, state, fault } = view;
    const next = fault ? `failed: ${fault.message}` : `${dryRun && state === "working" ? "would " : ""}${view.reason}`;
    const { activity, reason } = swept;
    pulls.push({
      name: nameOf(view),
      repo,
      pr: number,
      title,
      url,
      activity,
      reason,
      state,
      next: isWorkedOn(swept) ? next : undefined,
      failed: isWorkedOn(swept) && fault !== undefined,
    });
  }
  return { pulls, problems: plan.problems, unsent: notices };
}
