import type { History } from "../events.ts";
import type { Observation } from "../observation.ts";
import type { Policy } from "../policy.ts";

/** All that a decision may depend on. */
export interface Facts {
  seen: Observation;
  history: History;
  policy: Policy;
}

export const MINUTE_MS = 60_000;
