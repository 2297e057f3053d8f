import * as v from "valibot";
import { DroverError } from "../system/errors.ts";

/** Stored JSON is read only through a schema, so that a changed field fails here and never changes an old decision. */
export function parseStored<Value>(schema: v.GenericSchema<unknown, Value>, json: string, what: string): Value {
  const result = v.safeParse(schema, JSON.parse(json), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  const where = [what, v.getDotPath(issue)].filter(Boolean).join(", at ");
  throw new DroverError(
    `drover cannot read ${where}, in its store: ${issue.message}. A newer drover may have written it.`,
  );
}
