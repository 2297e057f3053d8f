import type { RepoAddress } from "../forge/forge.ts";
import type { Store } from "../store/store.ts";
import type { TaskState } from "./task-schema.ts";

/** Something that drover has to have observed. */
export type Condition = "planned" | "pushed" | "green" | "seen" | "peer-approved";

/** The user's `advance` leads from one state to the next, if the conditions hold. Only a merge leaves MERGING. */
export const WORKFLOWS = {
  "self-reviewed": {
    PLANNING: { to: "ITERATING", given: ["planned"] },
    ITERATING: { to: "MERGING", given: ["pushed", "seen", "green"] },
  },
  "peer-reviewed": {
    PLANNING: { to: "ITERATING", given: ["planned"] },
    ITERATING: { to: "REVIEW", given: ["pushed", "seen", "green"] },
    REVIEW: { to: "MERGING", given: ["seen", "green", "peer-approved"] },
  },
} satisfies Record<string, TaskWorkflow>;

export type TaskWorkflow = Partial<Record<TaskState, { to: TaskState; given: Condition[] }>>;
export type WorkflowName = keyof typeof WORKFLOWS;

/** Where the user's `advance` would lead. */
export function stateAfter({ workflow }: { workflow: WorkflowName }, state: TaskState): TaskState | undefined {
  return (WORKFLOWS[workflow] as TaskWorkflow)[state]?.to;
}

/** A repository that the user has opted in. The last of its workflows is the default. */
export interface Enabled {
  address: RepoAddress;
  clone: string;
  workflows: WorkflowName[];
}

const MEMO = "enabled-workflows";

export function enabledRepos(store: Store): Record<string, Enabled> {
  return store.memos.get(MEMO) ?? {};
}

export function enable(store: Store, repo: string, place: Omit<Enabled, "workflows">, workflow: WorkflowName): void {
  const all = enabledRepos(store);
  const others = all[repo]?.workflows.filter((name) => name !== workflow) ?? [];
  store.memos.keep(MEMO, { ...all, [repo]: { ...place, workflows: [...others, workflow] } });
}
