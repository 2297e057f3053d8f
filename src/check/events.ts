import type { CheckResult } from "../config/api.ts";

/** What a run tells whoever is watching. The terminal, a pipe and the service's log each render these. */
export type CheckEvent =
  | { type: "planned"; sha: string; context: string; names: string[] }
  | { type: "phase"; phase: "checkout" | "setup" | "checks" | "teardown" }
  | { type: "started"; index: number }
  | { type: "finished"; index: number; result: CheckResult };

export type Emit = (event: CheckEvent) => void;
