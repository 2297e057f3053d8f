import * as v from "valibot";
import { findSummary, nameOf } from "../pull/stored.ts";
import type { StoredSummary } from "../pull/summary-schema.ts";
import type { HeadStanding } from "../service/presence.ts";
import { Rounds } from "../service/rounds.ts";
import type { Swept } from "../service/sweep/sweep.ts";
import { DroverError, messageOf } from "../system/errors.ts";
import { lockPath, tryLock } from "../system/lock.ts";
import { attend, SWEEP } from "../system/presence.ts";
import type { OpContext } from "./context.ts";
import { callerOf, checked, maybeMs, positive } from "./context.ts";

const names = v.optional(v.array(v.string()));
const sweepInput = v.object({
  sinceMs: maybeMs,
  owners: names,
  repos: names,
  jobs: v.optional(positive),
  dryRun: v.optional(v.boolean(), false),
});

export interface SweptPull
  extends Pick<Swept, "activity" | "reason">,
    Pick<StoredSummary, "repo" | "title" | "url" | "state"> {
  name: string;
  pr: number;
  /** Set for one that was worked on. */
  next?: string;
  failed: boolean;
}

export interface Sweep {
  pulls: SweptPull[];
  /** Set with `[service] validate`. */
  heads?: HeadStanding[];
  problems: string[];
  /** Why a forge did not show some pull requests. */
  hidden: string[];
  /** Why Slack or Linear was not told. */
  unsent: string[];
}

/** An approved merge goes on even in a repository that is otherwise only listed. */
function isWorkedOn({ summary, activity }: Swept): boolean {
  return activity === "active" || (activity === "reported" && Boolean(summary.merging));
}

async function outcomeOf(swept: Swept, rounds: Rounds, dryRun: boolean): Promise<StoredSummary> {
  const { summary } = swept;
  if (!isWorkedOn(swept)) return summary;
  if (!dryRun) return findSummary(rounds.tending.store, summary.repo, summary.number) ?? summary;
  const { nextAction } = await import("../service/sweep/tend.ts");
  return nextAction(summary, rounds.tending).catch((error) => ({
    ...summary,
    fault: { message: messageOf(error), count: 1, retryAt: 0 },
  }));
}

/** Looks at all the user's pull requests once, and does what is due. */
export async function sweepOnce(context: OpContext, given: v.InferInput<typeof sweepInput>): Promise<Sweep> {
  const input = checked(sweepInput, given);
  const { dryRun } = input;
  using lock = dryRun ? undefined : tryLock(lockPath("sweep"));
  if (!dryRun && !lock) throw new DroverError("Another sweep is under way.");
  const { store, interrupt, say } = callerOf(context);
  using _present = dryRun ? undefined : attend(SWEEP);
  const rounds = new Rounds({ store, interrupt, say });
  const plan = await rounds.start({ ...input, workingHours: true });
  await rounds.finish();
  interrupt.stop.throwIfAborted();
  const notices = dryRun ? [] : await rounds.notify();

  const pulls: SweptPull[] = [];
  for (const swept of plan.pulls) {
    const summary = await outcomeOf(swept, rounds, dryRun);
    const { repo, number, title, url, state, fault } = summary;
    const next = fault
      ? `failed: ${fault.message}`
      : `${dryRun && state === "working" ? "would " : ""}${summary.reason}`;
    const { activity, reason } = swept;
    pulls.push({
      name: nameOf(summary),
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
  const problems = [...plan.problems, ...(plan.validated?.problems ?? [])];
  return { pulls, heads: rounds.validatedHeads, problems, hidden: plan.hidden, unsent: notices };
}
