import { logSections } from "../../run/logs.ts";
import { openProject } from "../../repo/repo.ts";
import { resultOf } from "../../run/result.ts";
import { resolveCommit } from "../../git/clone.ts";
import { latestRuns } from "../../store/runs.ts";
import { DroverError, ExitCode } from "../../system/errors.ts";
import { shortSha } from "../../system/text.ts";
import { printJson } from "../command.ts";
import { checkLine } from "../render/check-progress.ts";
import { Output } from "../render/output.ts";

export interface LogFlags {
  check?: string;
  json?: boolean;
}

export async function log(revision: string, flags: LogFlags): Promise<ExitCode> {
  const project = await openProject();
  const { sha } = await resolveCommit(project.clone, revision);
  const [run] = ["check" as const, "trial" as const].flatMap((kind) => latestRuns(project.scope, kind, sha, 1));
  if (!run) throw new DroverError(`${shortSha(sha)} has not been validated. Run "drover check ${shortSha(sha)}".`);
  const result = resultOf(run);
  const names = result?.checks.map(({ name }) => name) ?? [];
  if (flags.check !== undefined && result && !names.includes(flags.check)) {
    throw new DroverError(`No check is named "${flags.check}". This run had: ${names.join(", ")}.`);
  }
  const sections = logSections(run.id, result).filter(
    ({ title }) => flags.check === undefined || title === flags.check,
  );

  if (flags.json) {
    const logs = await Promise.all(
      sections.map(async ({ title, path }) => ({ title, path, text: await Bun.file(path).text() })),
    );
    printJson({ sha, state: "pending", ...result, logs });
    return ExitCode.ok;
  }
  const output = Output.for(flags);
  for (const { title, path } of sections) {
    output.line(output.paint("bold", `── ${title}`));
    output.line(output.paint(undefined, (await Bun.file(path).text()).replace(/\r+\n?/g, "\n")));
  }
  if (flags.check !== undefined) return ExitCode.ok;
  for (const check of result?.checks ?? []) output.line(checkLine(output, check));
  if (result?.problem) output.line(output.paint("red", result.problem));
  output.line(
    output.paint("bold", result ? `${result.context}: ${result.state} · ${result.description}` : "Still running."),
  );
  return ExitCode.ok;
}
