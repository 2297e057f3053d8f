import type { ReportLine } from "../setup/doctor/diagnose.ts";
import { diagnose } from "../setup/doctor/diagnose.ts";
import type { OpContext } from "./context.ts";

/** Looks at everything that drover depends on. It changes nothing and calls no model. */
export function examineSetup({ store, cwd }: OpContext): Promise<ReportLine[]> {
  return diagnose(store, cwd);
}
