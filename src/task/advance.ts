import { isClear } from "../pull/decision.ts";
import { describeApproval } from "../pull/describe.ts";
import { approve, type Refusal, refusalOf } from "../pull/merge/approve.ts";
import { markReady } from "../pull/merge/land.ts";
import type { Claim } from "../pull/merge/seen.ts";
import { look } from "../pull/step.ts";
import { lastEventId } from "../store/events.ts";
import { taskSubject } from "../store/subject.ts";
import { DroverError, ExitCode } from "../system/errors.ts";
import { decideTask } from "./decide.ts";
import { taskFactsOf } from "./facts.ts";
import type { TaskSession } from "./session.ts";
import { refuseIfOver } from "./steer.ts";
import { record, stateOf } from "./task.ts";
import { type Condition, type TaskWorkflow, WORKFLOWS } from "./workflows.ts";

export type Advanced = { outcome: "advanced" | "under-way" } | ({ outcome: "lacks"; condition: Condition } & Refusal);

/** Moves a task on, if what drover has just observed meets the workflow's conditions. */
export async function advanceTask(work: TaskSession, said: Claim, dryRun: boolean = false): Promise<Advanced> {
  const { task } = work;
  const history = work.history();
  const state = stateOf(history);
  refuseIfOver(task, state);
  const next = (WORKFLOWS[task.workflow] as TaskWorkflow)[state];
  if (!next) return { outcome: "under-way" };
  const session = work.session();
  const seen = session && (await look(session, dryRun));
  if (seen && !seen.facts) return { outcome: "under-way" };
  const decision = decideTask(history, { ...taskFactsOf(work.store, task, history), summary: seen?.summary });
  const claim = { ...said, assumedBase: task.base };

  for (const condition of next.given) {
    const lacks = (why: string): Advanced => ({ outcome: "lacks", condition, why });
    if ((condition === "planned" || condition === "pushed") && decision.unpushed) return lacks(decision.reason);
    if (condition === "green" && !isClear(seen?.summary.state))
      return lacks(`${seen?.decision.action ? "drover has yet to " : ""}${seen?.summary.reason ?? decision.reason}`);
    if (condition === "peer-approved" && !seen?.summary.approvedBy?.length)
      return lacks("no reviewer has approved this commit on the forge");
    const refusal = condition === "seen" && session && seen?.facts && (await refusalOf(session, seen.facts, claim));
    if (refusal) return { outcome: "lacks", condition, ...refusal };
  }
  if (dryRun) return { outcome: "advanced" };

  const move = (): void => {
    if (lastEventId(work.store, taskSubject(task)) !== (history.at(-1)?.id ?? 0))
      throw new DroverError(`Task ${task.id} has just changed. Look at it again first.`, ExitCode.needsYou);
    record(work.store, task, { type: "moved", to: next.to, by: "user", sha: seen?.summary.sha });
  };
  if (next.to === "MERGING" && session && seen?.facts) {
    const answer = await approve([{ session, facts: seen.facts, claim }], { alongside: move });
    if ("refusal" in answer) return { outcome: "lacks", condition: "seen", ...answer.refusal };
    work.options.say(`You approved ${answer.approvals.map(describeApproval).join()}`);
    return { outcome: "advanced" };
  }
  if (next.to === "REVIEW" && session && seen?.facts && seen.summary.draft) await markReady(session, seen.facts);
  work.store.transaction(move);
  return { outcome: "advanced" };
}
