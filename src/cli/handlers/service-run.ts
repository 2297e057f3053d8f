import { previewService, runService } from "../../ops/run-service.ts";
import { ExitCode } from "../../system/errors.ts";
import { formatDuration } from "../../system/text.ts";
import { contextFor } from "../context.ts";

export interface RunFlags {
  allHours?: boolean;
  dryRun?: boolean;
}

async function preview(allHours: boolean): Promise<ExitCode> {
  const { intervalMs, isWorkingTime } = await previewService({ allHours });
  const now = isWorkingTime ? "within" : "outside";
  console.log(`Would look every ${formatDuration(intervalMs)}. It is now ${now} working hours.`);
  console.log('"drover sweep --dry-run" shows what a pass would do.');
  return ExitCode.ok;
}

export async function run({ allHours = false, dryRun }: RunFlags): Promise<ExitCode> {
  if (dryRun) return preview(allHours);
  await runService({ ...contextFor("sweep", {}), attended: false }, { allHours });
  // Any other code would make the service manager start it again.
  return ExitCode.ok;
}
