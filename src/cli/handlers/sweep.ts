import { Rounds } from "../../service/rounds.ts";
import type { Swept } from "../../service/sweep/sweep.ts";
import { findView, nameOf } from "../../pull/view.ts";
import type { PullView } from "../../pull/view-schema.ts";
import { DroverError, ExitCode, messageOf } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { lockPath, tryLock } from "../../system/lock.ts";
import { plural } from "../../system/text.ts";
import { printJson } from "../command.ts";
import { Output } from "../render/output.ts";
import { narrator } from "../render/pull.ts";
import { printTable } from "../render/table.ts";

export interface SweepFlags {
  since?: number;
  owner?: string[];
  repo?: string[];
  jobs?: number;
  dryRun?: boolean;
  json?: boolean;
}

/** An approved merge goes on even in a repository that is otherwise only listed. */
function isWorkedOn({ view, activity }: Swept): boolean {
  return activity === "active" || (activity === "reported" && Boolean(view.merging));
}

async function outcomeOf(swept: Swept, rounds: Rounds, dryRun: boolean): Promise<PullView> {
  const { view } = swept;
  if (!isWorkedOn(swept)) return view;
  if (!dryRun) return findView(view.repo, view.number) ?? view;
  const { nextAction } = await import("../../service/sweep/tend.ts");
  return nextAction(view, rounds.tending).catch((error) => ({
    ...view,
    fault: { message: messageOf(error), count: 1, retryAt: 0 },
  }));
}

export async function sweep(flags: SweepFlags): Promise<ExitCode> {
  const { dryRun = false } = flags;
  using lock = dryRun ? undefined : tryLock(lockPath("sweep"));
  if (!dryRun && !lock) throw new DroverError("Another sweep is under way.");
  const output = Output.for(flags);
  const interrupt = watchSignals();
  const rounds = new Rounds({ interrupt, say: narrator(output) });
  const plan = await rounds.start({
    workingHours: true,
    sinceMs: flags.since,
    owners: flags.owner,
    repos: flags.repo,
    jobs: flags.jobs,
    dryRun,
  });
  await rounds.finish();
  interrupt.stop.throwIfAborted();
  const notices = dryRun ? [] : await rounds.notify();

  const pulls = [];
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
  printTable(
    output,
    undefined,
    pulls.map(({ name, activity, reason, next }) => [name, activity, next ? `${reason} → ${next}` : reason]),
  );
  for (const problem of [...plan.problems, ...notices]) output.line(output.paint("red", problem));
  output.line(`${plural(pulls.length, "pull request")}, ${pulls.filter(({ next }) => next).length} active.`);
  if (flags.json) printJson({ pulls, problems: [...plan.problems, ...notices], dryRun });
  return plan.problems.length > 0 || pulls.some(({ failed }) => failed) ? ExitCode.couldNotRun : ExitCode.ok;
}
