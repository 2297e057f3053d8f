import type { ReportLine } from "../setup/doctor/diagnose.ts";
import { diagnose } from "../setup/doctor/diagnose.ts";
import { repairStore, type StoreRepair } from "../setup/doctor/store.ts";
import type { OpContext } from "./context.ts";

/** Looks at everything that drover depends on. It changes nothing and calls no model. */
export function examineSetup({ store, cwd }: OpContext): Promise<ReportLine[]> {
  return diagnose(store, cwd);
}

/** Replaces a damaged store with all that can be read of it. Nothing if it is sound. */
export function mendStore({ store }: OpContext): Promise<StoreRepair | undefined> {
  return repairStore(store);
}
