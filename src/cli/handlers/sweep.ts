import { sweepOnce } from "../../ops/sweep.ts";
import { ExitCode } from "../../system/errors.ts";
import { plural } from "../../system/text.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { printTable } from "../render/table.ts";

export interface SweepFlags {
  since?: number;
  owner?: string[];
  repo?: string[];
  jobs?: number;
  dryRun?: boolean;
  json?: boolean;
}

export async function sweepCommand(flags: SweepFlags): Promise<ExitCode> {
  const { since: sinceMs, owner: owners, repo: repos, jobs, dryRun = false } = flags;
  const context = contextFor("sweep", flags);
  const { output } = context;
  const { pulls, problems, hidden, unsent } = await sweepOnce(context, { sinceMs, owners, repos, jobs, dryRun });
  printTable(
    output,
    undefined,
    pulls.map(({ name, activity, reason, next }) => [name, activity, next ? `${reason} → ${next}` : reason]),
  );
  const troubles = [...problems, ...hidden, ...unsent];
  for (const problem of troubles) output.say(problem, "red");
  output.line(`${plural(pulls.length, "pull request")}, ${pulls.filter(({ next }) => next).length} active.`);
  if (flags.json) printJson({ pulls, problems: troubles, dryRun });
  return problems.length > 0 || pulls.some(({ failed }) => failed) ? ExitCode.couldNotRun : ExitCode.ok;
}
