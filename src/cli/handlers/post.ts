import { postResults } from "../../ops/results.ts";
import { ExitCode } from "../../system/errors.ts";
import { printJson } from "../command.ts";
import { contextFor } from "../context.ts";

export interface PostFlags {
  wait: number;
  dryRun?: boolean;
  json?: boolean;
}

export async function post(revision: string, flags: PostFlags): Promise<ExitCode> {
  const context = contextFor("post", flags);
  const { sha, statuses, delivery, message } = await postResults(context, {
    ...flags,
    revision,
    waitSeconds: flags.wait,
  });
  context.output.say(message);
  if (flags.json) printJson({ sha, statuses, posted: delivery?.posted ?? false, dryRun: flags.dryRun });
  if (!delivery || delivery.posted) return ExitCode.ok;
  return delivery.failure === "unknown-commit" ? ExitCode.failed : ExitCode.couldNotRun;
}
