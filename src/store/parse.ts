import * as v from "valibot";
import { storedJson, unreadableInStore } from "./json.ts";

/** Stored JSON is read only through a schema, so that a changed field fails here and never changes an old decision. */
export function parseStored<Value>(schema: v.GenericSchema<unknown, Value>, json: string, what: string): Value {
  const result = v.safeParse(schema, storedJson(json, what), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const where = [what, v.getDotPath(issue)].filter(Boolean).join(", at ");
  throw unreadableInStore(where, `${issue.message}. A newer drover may have written it`);
}
