import { version } from "../../../package.json";
import { loadSettings } from "../../config/settings.ts";
import { log, trimStderr } from "../../service/log.ts";
import { Loop } from "../../service/loop.ts";
import { claimService } from "../../service/presence.ts";
import { Rounds } from "../../service/rounds.ts";
import { isWorkingTime, scheduleOf } from "../../service/schedule.ts";
import { ExitCode, messageOf } from "../../system/errors.ts";
import { watchSignals } from "../../system/interrupt.ts";
import { formatDuration } from "../../system/text.ts";

export interface RunFlags {
  allHours?: boolean;
  dryRun?: boolean;
}

async function preview(allHours: boolean): Promise<ExitCode> {
  const schedule = scheduleOf(await loadSettings());
  const now = allHours || isWorkingTime(schedule, new Date()) ? "within" : "outside";
  console.log(`Would look every ${formatDuration(schedule.interval)}. It is now ${now} working hours.`);
  console.log('"drover sweep --dry-run" shows what a pass would do.');
  return ExitCode.ok;
}

export async function run({ allHours = false, dryRun }: RunFlags): Promise<ExitCode> {
  if (dryRun) return preview(allHours);
  const interrupt = watchSignals();
  trimStderr();
  using _lock = await claimService();
  const settings = await loadSettings().catch((error: unknown) => {
    log(`Could not start: ${messageOf(error)}`);
    throw error;
  });
  const schedule = scheduleOf(settings);
  log(`drover ${version} started, and looks every ${formatDuration(schedule.interval)}.`);
  const rounds = new Rounds({ interrupt, say: log });
  await new Loop(rounds, schedule, allHours).run(interrupt.stop);
  await rounds.finish();
  log("Stopped.");
  // Any other code would make the service manager start it again.
  return ExitCode.ok;
}
