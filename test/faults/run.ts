// One run: the scenario under its faults, then again with none.
import { smallDisk } from "./disk.ts";
import { Injector } from "./injector.ts";
import { leftovers, strayProcesses, stuckPending, wrongOutcome } from "./invariants.ts";
import { isDisk, isKill } from "./plan.ts";
import { SCENARIOS } from "./scenarios.ts";
import { stageFrom } from "./stage.ts";

function diskFor({ attempts }, { env }) {
  const fault = attempts.flat().find(isDisk);
  return fault && smallDisk(fault.kind === "full-state" ? env.XDG_STATE_HOME : env.XDG_CACHE_HOME);
}

/** Gives the `problems` found, the faults that `struck`, the last go's `ticks` and a `log`. */
export async function runPlan(prepared, plan) {
  const scenario = SCENARIOS[plan.scenario];
  const { code: goal = 0 } = scenario;
  await using stage = await stageFrom(prepared, scenario);
  using disk = await diskFor(plan, stage.world);
  using injector = new Injector(stage, disk);
  await scenario.arrange?.(stage, injector.drover);
  const problems = [];

  for (const faults of plan.attempts) {
    injector.arm(faults);
    const code = await scenario.play(injector.drover, { stage, serve: injector.serve });
    await injector.disarm();
    if (code === 0 && goal !== 0) problems.push("false green: it exited 0");
    if (!plan.patient) continue;
    problems.push(...(await strayProcesses(stage)));
    // After a kill the guard sees to this, with no help from a rerun.
    if (injector.struck.every(isKill)) problems.push(...stuckPending(stage));
  }

  injector.arm([]);
  const started = performance.now();
  const code = await scenario.play(injector.drover, { stage, serve: injector.serve });
  const ticks = { ...injector.ticks, ms: Math.round(performance.now() - started) };
  if (code !== goal) problems.push(`unfinished: the rerun exited ${code}`);
  if (injector.hung) problems.push("hung: a command had to be killed");
  if (injector.unconfined) problems.push("unconfined: the agent saw the user's home");
  injector.log.push(...((await stage.workers?.stop()) ?? []));
  problems.push(...(await leftovers(stage, scenario, disk?.root)), ...(await wrongOutcome(stage, scenario)));
  return { problems, ticks, struck: injector.struck, log: injector.log.join("\n") };
}
