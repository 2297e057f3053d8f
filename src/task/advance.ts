import { approve, type Difference, differenceFromSeen } from "../shepherd/landing/approve.ts";
import { markShown } from "../shepherd/landing/shown.ts";
import { look } from "../shepherd/step.ts";
import { lastEventId } from "../store/events.ts";
import { store } from "../store/store.ts";
import { DroverError, ExitCode } from "../system/errors.ts";
import { decideTask } from "./decide.ts";
import type { Desk } from "./desk.ts";
import { pullFactsOf } from "./overview.ts";
import { refuseIfOver } from "./steer.ts";
import { accountOf, record, stateOf } from "./task.ts";
import { type Condition, WORKFLOWS, type Workflow } from "./workflows.ts";

export type Advanced =
  | { outcome: "advanced" | "under-way" }
  | { outcome: "lacks"; condition: Condition; why: string; difference?: Difference };

/** Moves a task on, if what drover has just observed meets the workflow's conditions. `sha` is the commit that the user saw. */
export async function advanceTask(desk: Desk, sha: string | undefined, dryRun: boolean = false): Promise<Advanced> {
  const { task } = desk;
  const history = desk.history();
  const state = stateOf(history);
  refuseIfOver(task, state);
  const next = (WORKFLOWS[task.workflow] as Workflow)[state];
  if (!next) return { outcome: "under-way" };
  const session = await desk.session();
  const seen = session && (await look(session, dryRun));
  if (seen && !seen.scene) return { outcome: "under-way" };
  const decision = decideTask(history, { ...pullFactsOf(task, history), view: seen?.view });

  for (const condition of next.given) {
    const lacks = (why: string, difference?: Difference): Advanced => ({
      outcome: "lacks",
      condition,
      why,
      difference,
    });
    if ((condition === "planned" || condition === "pushed") && decision.unpushed) return lacks(decision.reason);
    if (condition === "green" && seen?.view.state !== "green") return lacks(seen?.view.reason ?? decision.reason);
    if (condition === "peer-approved" && !seen?.view.approvedBy?.length)
      return lacks("no reviewer has approved this commit on the forge");
    const difference =
      condition === "seen" && session && seen?.scene ? await differenceFromSeen(session, seen.scene, sha) : undefined;
    if (difference && seen && !dryRun) markShown(seen.view, difference.head);
    if (difference) return lacks(difference.explanation, difference);
  }
  if (dryRun) return { outcome: "advanced" };

  if (next.to === "REVIEW" && session && seen?.view.draft) await session.progress.markReady(session.number);
  const move = store().transaction(() => {
    if (lastEventId(accountOf(task)) !== (history.at(-1)?.id ?? 0))
      throw new DroverError(`Task ${task.id} has just changed. Look at it again first.`, ExitCode.needsYou);
    record(task, { type: "moved", to: next.to, by: "user", sha: seen?.view.sha });
    if (next.to === "MERGING" && session && seen?.scene) approve(session, seen.scene);
  });
  move.immediate();
  return { outcome: "advanced" };
}
