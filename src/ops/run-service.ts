import * as v from "valibot";
import { version } from "../../package.json";
import { loadSettings } from "../config/settings.ts";
import { log, trimStderr } from "../service/log.ts";
import { keepGlancing, Loop } from "../service/loop.ts";
import { claimService, isRunning } from "../service/presence.ts";
import { Rounds } from "../service/rounds.ts";
import { isWorkingTime, scheduleOf } from "../service/schedule.ts";
import { useStoredProxies } from "../service/variables.ts";
import { messageOf } from "../system/errors.ts";
import { attend, SERVICE, SWEEP } from "../system/presence.ts";
import { formatDuration } from "../system/text.ts";
import type { OpContext } from "./context.ts";
import { checked } from "./context.ts";

const serviceInput = v.object({ allHours: v.optional(v.boolean(), false) });
type ServiceInput = v.InferInput<typeof serviceInput>;

export async function previewService(input: ServiceInput): Promise<{ intervalMs: number; isWorkingTime: boolean }> {
  const schedule = scheduleOf(await loadSettings());
  const { allHours } = checked(serviceInput, input);
  return { intervalMs: schedule.interval, isWorkingTime: allHours || isWorkingTime(schedule, new Date()) };
}

/** Sweeps until it is stopped. It talks to its own log. */
export async function runService(context: OpContext, input: ServiceInput): Promise<void> {
  const { allHours } = checked(serviceInput, input);
  const interrupt = context.interrupt();
  trimStderr();
  useStoredProxies();
  using locks = new DisposableStack();
  const claim = async (): Promise<void> => {
    locks.use(await claimService());
    for (const key of [SERVICE, SWEEP]) locks.use(attend(key));
  };
  await claim();
  const settings = await loadSettings().catch((error: unknown) => {
    log(`Could not start: ${messageOf(error)}`);
    throw error;
  });
  const schedule = scheduleOf(settings);
  log(`drover ${version} started, and looks every ${formatDuration(schedule.interval)}.`);
  const rounds = new Rounds({ store: context.store, interrupt, say: log, onHeads: (heads) => loop.showHeads(heads) });
  const pass: Rounds["pass"] = async (options) => {
    // The lock goes with the state folder, if that is deleted.
    if (!isRunning()) await claim();
    return rounds.pass(options);
  };
  const loop: Loop = new Loop({ pass }, schedule, allHours);
  keepGlancing(rounds, interrupt.stop);
  await loop.run(interrupt.stop);
  await rounds.finish();
  log("Stopped.");
}
