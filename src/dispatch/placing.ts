// Decides whether a run or an action needs the pool's code at all.
import { fits } from "../check/config/graph.ts";
import type { PlannedCheck } from "../check/config/plan.ts";
import { type RunPlan, runPlan } from "../check/run-plan.ts";
import { labelsHere, settingsPath } from "../config/settings.ts";
import type { Lease, LeaseRequest } from "../pool/lease.ts";
import type { Placing } from "../pool/placed-run.ts";
import type { JobRepo } from "../repo/repo.ts";
import { DroverError } from "../system/errors.ts";

export interface Placer extends AsyncDisposable {
  runPlan(logDir: string): RunPlan;
}

export function requirePool({ settings }: Pick<JobRepo, "settings">): NonNullable<JobRepo["settings"]["pool"]> {
  if (settings.pool) return settings.pool;
  throw new DroverError(
    `Your settings name no pool. Give your key to "drover pool join", or set url under [pool] in ${settingsPath()}.`,
  );
}

/** It connects while the config loads. With `staysHere` the run is for what it leaves in its checkout. */
export function placerFor(repo: JobRepo, placing: Omit<Placing, "link" | "logDir">, staysHere: boolean): Placer {
  const pool = staysHere ? undefined : repo.settings.pool;
  const link = pool && import("../pool/member.ts").then(({ connectMember }) => connectMember(pool, repo));
  const fitsHere = (check: PlannedCheck): boolean => fits(check, labelsHere(repo.settings));
  return {
    runPlan: (logDir) => async (checkRun, config, memory, options) => {
      if (!link && config.plan.checks.every(fitsHere)) return runPlan(checkRun, config, memory, options);
      if (staysHere) {
        const only = (check: PlannedCheck): boolean => fitsHere(check) && (options.only?.(check) ?? true);
        return runPlan(checkRun, config, memory, { ...options, only });
      }
      const { PlacedRun } = await import("../pool/placed-run.ts");
      return new PlacedRun({ ...placing, link, logDir }, checkRun, config, memory, options).run();
    },
    async [Symbol.asyncDispose]() {
      const opened = await link;
      if (!(opened instanceof Error)) await opened?.[Symbol.asyncDispose]();
    },
  };
}

/** What keeps a team's other machines away, where the settings name a pool. */
export async function leaseFrom(
  { id, settings }: Pick<JobRepo, "id" | "settings">,
  request: Omit<LeaseRequest, "repo">,
): Promise<Lease | undefined> {
  return settings.pool && (await import("../pool/lease.ts")).takeLease(settings.pool, { ...request, repo: id });
}
