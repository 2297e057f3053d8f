import type { Task } from "../draft.ts";
import { mentionsPublishing, startsWithPublishing } from "../shell/publishing.ts";
import type { Job } from "./schema.ts";
import { holds, type Scope } from "./scope.ts";
import type { Obstacle } from "./script.ts";

export interface ReadJob {
  id: string;
  needs: ReadJob[];
  tasks: Task[];
  /** Why no job that needs this one runs either. */
  barrier?: Obstacle;
  /** Why the jobs that need this one keep only their routine steps. */
  doubt?: Obstacle;
}

export function inheritedDoubt(needs: ReadJob[]): Obstacle | undefined {
  return needs.find((need) => need.doubt)?.doubt;
}

/** Why none of a job is carried over. */
export function barrierOf(id: string, job: Job, needs: ReadJob[], scope: Scope): Obstacle | undefined {
  if (job.environment) return { kind: "publishes", reason: "it has an environment" };
  if ([id, job.name ?? ""].some(startsWithPublishing)) return { kind: "publishes", reason: "its name says so" };
  if (job.if && holds(job.if, scope) === false) {
    return { kind: "condition", reason: `its condition is false on pull requests: ${job.if}` };
  }
  const runsAnyway = /\b(always|cancelled)\(/.test(job.if ?? "");
  const blocked = needs.find(({ barrier }) => barrier && (barrier.kind === "publishes" || !runsAnyway));
  return blocked?.barrier && { kind: blocked.barrier.kind, reason: `it runs only after ${blocked.id}` };
}

/** Why only its routine steps are. */
export function doubtOf(id: string, job: Job, needs: ReadJob[], scope: Scope): Obstacle | undefined {
  if (mentionsPublishing(`${id} ${job.name ?? ""}`)) return { kind: "publishes", reason: "its job's name says so" };
  if (job.if && holds(job.if, scope) === undefined) {
    return { kind: "condition", reason: `its job's condition cannot be decided here: ${job.if}` };
  }
  return inheritedDoubt(needs);
}
