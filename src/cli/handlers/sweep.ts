import { sweepOnce } from "../../ops/sweep.ts";
import { ExitCode } from "../../system/errors.ts";
import { plural } from "../../system/text.ts";
import { contextFor } from "../context.ts";
import { printJson } from "../json.ts";
import { printHeads } from "../render/heads.ts";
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
  const { pulls, heads, problems, hidden, unsent } = await sweepOnce(context, { sinceMs, owners, repos, jobs, dryRun });
  printTable(
    output,
    undefined,
    pulls.map(({ name, activity, reason, next }) => [name, activity, next ? `${reason} → ${next}` : reason]),
  );
  const troubles = [...problems, ...hidden, ...unsent];
  for (const problem of troubles) output.say(problem, "red");
  const active = pulls.filter(({ next }) => next).length;
  // A forge that could not be listed may have some, so "0" would be a guess.
  if (pulls.length > 0 || problems.length === 0)
    output.line(`${plural(pulls.length, "pull request")}${heads ? " of yours" : ""}, ${active} active.`);
  if (heads) printHeads(output, heads);
  if (flags.json) printJson({ pulls, heads, problems: troubles, dryRun });
  const hasFailed = pulls.some(({ failed }) => failed) || heads?.some(({ state }) => state === "failed");
  return problems.length > 0 || hasFailed ? ExitCode.couldNotRun : ExitCode.ok;
}
