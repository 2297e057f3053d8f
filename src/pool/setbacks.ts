// Why a check got no result from the pool, in words for the user and, shorter, for the forge.
import type { PlannedCheck } from "../check/config/plan.ts";
import type { PlanResult } from "../check/run-plan.ts";
import { settingsPath } from "../config/settings.ts";
import { unreachableCase } from "../system/errors.ts";
import type { PoolError } from "./link.ts";
import { type Mishap, MOST_LOSSES } from "./trip.ts";

export type Setback = NonNullable<PlanResult["setback"]> & { reason?: string };

function setback({ name }: PlannedCheck, reason: string, more: string): Setback {
  const description = `${name} could not run: ${reason}`;
  return { state: "error", reason, description, problem: `${description}. ${more}` };
}

function noWorker(check: PlannedCheck): Setback {
  const { runsOn } = check;
  const reason = runsOn.length > 0 ? `no worker has ${runsOn.join(" and ")}` : "the pool has no worker";
  const start = runsOn.length > 0 ? "drover worker --label NAME" : "drover worker";
  return setback(check, reason, `"drover pool status" lists the workers, and "${start}" starts one.`);
}

/** `why` is nothing where the settings name no pool. */
export function describeStranded(check: PlannedCheck, here: string[], why?: "no-worker" | PoolError): Setback {
  if (why === "no-worker") return noWorker(check);
  if (why) {
    const reason = why.kind === "unreachable" ? "the pool is out of reach" : "the pool does not let this machine in";
    return setback(check, reason, why.message);
  }
  const lacking = check.runsOn.filter((label) => !here.includes(label)).join(" and ");
  const more = `This one has ${here.join(", ")}. Run it on another, or name a pool under [pool] in ${settingsPath()}.`;
  return setback(check, `it needs a machine with ${lacking}`, more);
}

export function describeMishap(check: PlannedCheck, mishap: Mishap | { type: "unreachable" }): Setback {
  switch (mishap.type) {
    case "no-worker":
      return noWorker(check);
    case "unreachable":
      return setback(check, "the pool is out of reach", "Check again once it is back.");
    case "declined":
      return setback(check, "no worker could run it", `Each said why:\n${mishap.reasons.join("\n")}`);
    case "lost": {
      const names = mishap.workers.join(", ");
      return mishap.workers.length >= MOST_LOSSES
        ? setback(check, `${MOST_LOSSES} workers were lost while they ran it`, `It may be what ended them: ${names}.`)
        : setback(check, "its worker was lost", `Nothing more came from ${names}, and no other worker can take it.`);
    }
    default:
      return unreachableCase(mishap);
  }
}
