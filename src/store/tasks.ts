import type * as v from "valibot";
import { parseStored } from "./parse.ts";
import type { Store } from "./store.ts";

/** A task's fixed facts. All that changes is in its events. */
export function insertTask(store: Store, task: object): number {
  return Number(store.db.run("INSERT INTO tasks (task) VALUES (?)", [JSON.stringify(task)]).lastInsertRowid);
}

/** One task or, with no id, all of them. */
export function selectTasks<Task>(
  store: Store,
  schema: v.GenericSchema<unknown, Task>,
  id?: number,
): (Task & { id: number })[] {
  return store.db
    .query<{ id: number; task: string }, [number | null]>("SELECT * FROM tasks WHERE ?1 IS NULL OR id = ?1 ORDER BY id")
    .all(id ?? null)
    .map((row) => ({ ...parseStored(schema, row.task, `task ${row.id}`), id: row.id }));
}
