import type { Line } from "../setup/doctor/diagnose.ts";
import { diagnose } from "../setup/doctor/diagnose.ts";
import type { Context } from "./context.ts";

/** Looks at everything that drover depends on. It changes nothing and calls no model. */
export function examineSetup({ store, cwd }: Context): Promise<Line[]> {
  return diagnose(store, cwd);
}
