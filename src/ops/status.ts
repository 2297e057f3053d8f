// These read the store, and ask no forge.

import type { PullRow } from "../status/pulls.ts";
import { pullRows } from "../status/pulls.ts";
import type { TaskRow } from "../status/tasks.ts";
import { taskRows } from "../status/tasks.ts";
import type { Context } from "./context.ts";

export { activityOf } from "../status/stage.ts";

export function readStatus({ store }: Context): { pulls: PullRow[]; tasks: TaskRow[] } {
  return { pulls: pullRows(store), tasks: taskRows(store) };
}
