import { isClear } from "../pull/decision.ts";
import { describeApproval } from "../pull/describe.ts";
import { approve, type Refusal, refusalOf } from "../pull/merge/approve.ts";
import { markReady } from "../pull/merge/ready.ts";
import type { Claim } from "../pull/merge/seen.ts";
import { look } from "../pull/step.ts";
import { lastEventId } from "../store/events.ts";
import { taskSubject } from "../store/subject.ts";
import { DroverError, ExitCode } from "../system/errors.ts";
import { decideTask } from "./decide.ts";
import type { Desk } from "./desk.ts";
import { pullFactsOf } from "./facts.ts";
import { refuseIfOver } from "./steer.ts";
import { record, stateOf } from "./task.ts";
import { type Condition, WORKFLOWS, type Workflow } from "./workflows.ts";

export type Advanced = { outcome: "advanced" | "under-way" } | ({ outcome: "lacks"; condition: Condition } & Refusal);

/** Moves a task on, if what drover has just observed meets the workflow's conditions. */
export async function advanceTask(desk: Desk, said: Claim, dryRun: boolean = false): Promise<Advanced> {
  const { task } = desk;
  const history = desk.history();
  const state = stateOf(history);
  refuseIfOver(task, state);
  const next = (WORKFLOWS[task.workflow] as Workflow)[state];
  if (!next) return { outcome: "under-way" };
  const session = desk.session();
  const seen = session && (await look(session, dryRun));
  if (seen && !seen.scene) return { outcome: "under-way" };
  const decision = decideTask(history, { ...pullFactsOf(desk.store, task, history), view: seen?.view });
  const claim = { ...said, assumedBase: task.base };

  for (const condition of next.given) {
    const lacks = (why: string): Advanced => ({ outcome: "lacks", condition, why });
    if ((condition === "planned" || condition === "pushed") && decision.unpushed) return lacks(decision.reason);
    if (condition === "green" && !isClear(seen?.view.state))
      return lacks(`${seen?.decision.action ? "drover has yet to " : ""}${seen?.view.reason ?? decision.reason}`);
    if (condition === "peer-approved" && !seen?.view.approvedBy?.length)
      return lacks("no reviewer has approved this commit on the forge");
    const refusal = condition === "seen" && session && seen?.scene && (await refusalOf(session, seen.scene, claim));
    if (refusal) return { outcome: "lacks", condition, ...refusal };
  }
  if (dryRun) return { outcome: "advanced" };

  const move = (): void => {
    if (lastEventId(desk.store, taskSubject(task)) !== (history.at(-1)?.id ?? 0))
      throw new DroverError(`Task ${task.id} has just changed. Look at it again first.`, ExitCode.needsYou);
    record(desk.store, task, { type: "moved", to: next.to, by: "user", sha: seen?.view.sha });
  };
  if (next.to === "MERGING" && session && seen?.scene) {
    const answer = await approve(session, seen.scene, { ...claim, alongside: move });
    if ("refusal" in answer) return { outcome: "lacks", condition: "seen", ...answer.refusal };
    desk.options.say(`You approved ${describeApproval(answer.approval)}`);
    return { outcome: "advanced" };
  }
  if (next.to === "REVIEW" && session && seen?.scene && seen.view.draft) await markReady(session, seen.scene);
  desk.store.transaction(move);
  return { outcome: "advanced" };
}
